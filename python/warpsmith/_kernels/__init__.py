"""Decorated functions: their source, their types, and what they can be compiled to."""
