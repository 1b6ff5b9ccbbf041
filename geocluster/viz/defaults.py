"""What the faces need to know of maps before folium is imported."""

DEFAULT_TILES = "Esri.WorldGrayCanvas"
