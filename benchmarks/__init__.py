"""Side-by-side benchmarks. `benchmarks/run` installs what they need and runs them."""
