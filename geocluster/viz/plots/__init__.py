"""Still pictures, with matplotlib."""
