"""Kulldorff's circular scan, and the exact test of one count."""
