"""diffct has no CPU path, so its projections are held against geometry and their own adjoints."""

import diffct
import torch


def test_a_parallel_beam_keeps_the_mass_and_has_an_adjoint(as_if_on_a_gpu):
    torch.manual_seed(0)
    image = torch.rand(24, 24, requires_grad=True)
    geometry = diffct.circular_trajectory_2d_parallel(12, device="cpu")
    with as_if_on_a_gpu():
        sinogram = diffct.ParallelProjectorFunction.apply(image, *geometry, 160, 0.25)
        sinogram.backward(weights := torch.rand_like(sinogram))
    torch.testing.assert_close(sinogram.sum(1) / 4, image.sum().expand(12), rtol=0.01, atol=0)
    torch.testing.assert_close(
        (image * image.grad).sum(), (sinogram * weights).sum(), rtol=1e-4, atol=0
    )


def test_a_cone_beam_measures_a_cube_and_has_an_adjoint(as_if_on_a_gpu):
    volume = torch.ones(10, 10, 10, requires_grad=True)
    geometry = diffct.circular_trajectory_3d(4, 200.0, 400.0, device="cpu")
    with as_if_on_a_gpu():
        sinogram = diffct.ConeProjectorFunction.apply(
            volume, *geometry, 8, 8, 1.0, 1.0, (1.0, 1.0, 1.0)
        )
        sinogram.sum().backward()
    torch.testing.assert_close(sinogram, torch.full_like(sinogram, 10), rtol=1e-3, atol=0)
    torch.testing.assert_close(volume.grad.sum(), sinogram.sum(), rtol=1e-4, atol=0)
