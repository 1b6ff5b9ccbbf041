"""One module an algorithm: its parameters, its declared columns and its fit."""
