"""The numerical core: arrays in, arrays out, NumPy and Numba only."""
