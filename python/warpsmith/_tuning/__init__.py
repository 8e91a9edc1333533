"""Choosing among the configs of a kernel by timing them."""
