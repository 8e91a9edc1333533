"""Derivatives of kernels: what their launches need beyond the compiler's passes."""
