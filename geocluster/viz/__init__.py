"""Maps with folium, and plots with matplotlib."""
