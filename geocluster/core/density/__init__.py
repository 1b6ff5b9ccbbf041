"""HDBSCAN and DBSCAN, on any distance."""
