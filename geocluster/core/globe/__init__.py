"""The sphere, its BallTree, and the searches on it."""
