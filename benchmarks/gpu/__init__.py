"""The workloads on an NVIDIA GPU, beside numba-cuda and CUDA C++."""
