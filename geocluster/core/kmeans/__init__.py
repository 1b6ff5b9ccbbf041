"""K-Means on the sphere."""
