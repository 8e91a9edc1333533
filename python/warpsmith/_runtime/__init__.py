"""Devices, streams and device arrays."""
