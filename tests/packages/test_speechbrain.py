"""SpeechBrain's transducer loss, whose threads wait on locks, against warprnnt-numba's CPU path."""

import torch
from speechbrain.integrations.numba.transducer_loss import TransducerLoss
from warprnnt_numba import RNNTLossNumba


def test_values_and_gradients(as_if_on_a_gpu):
    torch.manual_seed(0)
    scores, labels = torch.randn(2, 7, 5, 9, requires_grad=True), torch.randint(1, 9, (2, 4))
    arguments = labels.int(), torch.tensor([7, 7]).int(), torch.tensor([4, 3]).int()
    with as_if_on_a_gpu():
        loss = TransducerLoss(reduction="sum")(scores, *arguments)
    expected = RNNTLossNumba(reduction="sum")(scores, *arguments)
    # SpeechBrain divides its loss by the number of frames, but not its gradient.
    torch.testing.assert_close(loss * 7, expected[0])
    torch.testing.assert_close(*(torch.autograd.grad(x, scores) for x in (loss, expected)))
