"""The primitives behind `warpsmith.jax`."""
