"""CURE on the sphere."""
