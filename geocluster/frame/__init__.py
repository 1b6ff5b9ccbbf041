"""Frames to arrays and back: coordinates, weights, groups, labels and result columns."""
