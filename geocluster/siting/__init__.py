"""Placing facilities: the core's local searches, with SciPy's HiGHS for the exact steps."""
