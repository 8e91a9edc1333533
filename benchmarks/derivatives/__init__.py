"""Gradients, beside their kernels, a hand-written backward kernel and NVIDIA Warp."""
