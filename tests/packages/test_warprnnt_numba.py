"""The RNN transducer's loss on the GPU, against the package's CPU path."""

import torch
from warprnnt_numba import RNNTLossNumba


def test_values_and_gradients(as_if_on_a_gpu):
    torch.manual_seed(0)
    scores, labels = torch.randn(2, 7, 5, 40, requires_grad=True), torch.randint(1, 40, (2, 4))
    arguments = labels.int(), torch.tensor([7, 5]).int(), torch.tensor([4, 3]).int()

    def run():
        loss = RNNTLossNumba(blank=0, reduction="sum")(scores, *arguments)
        return loss, torch.autograd.grad(loss, scores)

    with as_if_on_a_gpu():
        result = run()
    torch.testing.assert_close(result, run(), rtol=1e-4, atol=1e-5)
