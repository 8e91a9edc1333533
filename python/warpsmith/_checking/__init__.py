"""The checker and the profiler, as Python sees them."""
