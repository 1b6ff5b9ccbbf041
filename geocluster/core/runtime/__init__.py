"""What every kernel stands on: compiling, lanes, threads, tolerances and sorting."""
