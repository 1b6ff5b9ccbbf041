"""A writer for each kind of file. Parquet and GeoPackage, which are also read, are one level up."""
