"""Where distance is chosen: what algorithms may ask of the globe, roads or a table."""
