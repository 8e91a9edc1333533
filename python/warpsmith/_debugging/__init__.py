"""Shows a running kernel to Python's debuggers, as frames of its own source."""
