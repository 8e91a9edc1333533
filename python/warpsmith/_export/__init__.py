"""Kernels for C++ programs."""
