"""NeMo's transducer losses, against its CPU path and against differences."""

import pytest
import torch

torch.manual_seed(0)
ARGUMENTS = torch.randint(0, 4, (2, 4)), torch.tensor([7, 6]), torch.tensor([4, 3])


@pytest.fixture
def losses(import_alone):
    return import_alone("nemo.collections.asr.parts.numba.rnnt_loss")


def test_values_and_gradients(losses, as_if_on_a_gpu):
    scores = torch.randn(2, 7, 5, 9, requires_grad=True)
    with as_if_on_a_gpu():
        loss = losses.RNNTLossNumba(8, "sum")(scores, *ARGUMENTS)
    expected = losses.RNNTLossNumba(8, "sum")(scores, *ARGUMENTS)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(x, scores) for x in (loss, expected)))


@pytest.mark.parametrize(("name", "durations"), [("TDT", [0, 1, 2]), ("MultiblankRNNT", [2, 3])])
def test_gradients_with_durations(losses, as_if_on_a_gpu, name, durations):
    loss = getattr(losses, f"{name}LossNumba")(6, durations, "sum")
    scores = torch.randn(2, 7, 5, 10 if name == "TDT" else 7, requires_grad=True)
    step = 0.01 * torch.randn_like(scores)
    with as_if_on_a_gpu():
        (gradient,) = torch.autograd.grad(loss(scores, *ARGUMENTS), scores)
        change = loss(scores + step, *ARGUMENTS) - loss(scores - step, *ARGUMENTS)
    assert change.item() / 2 == pytest.approx((gradient * step).sum().item(), rel=0.01)
