"""Soft dynamic time warping on the GPU, against pysdtw's CPU path."""

import pysdtw
import torch


def test_values_and_gradients(as_if_on_a_gpu):
    torch.manual_seed(0)
    x, y = torch.rand(3, 20, 4, requires_grad=True), torch.rand(3, 27, 4)

    def run(use_cuda):
        distances = pysdtw.SoftDTW(gamma=0.5, use_cuda=use_cuda)(x, y)
        return distances, torch.autograd.grad(distances.sum(), x)

    with as_if_on_a_gpu():
        result = run(True)
    torch.testing.assert_close(result, run(False), rtol=1e-4, atol=1e-4)
