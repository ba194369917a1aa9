"""JAX as the library that the formulas run on."""

import jax
import jax.numpy as jnp

from workup.neural.maths import Maths, Tensor


@jax.custom_jvp
def _invert(matrices: Tensor) -> tuple[Tensor, Tensor]:
    """Sweep all the positive definite matrices at once: they are too small for LAPACK to pay."""
    *batch, size, _ = matrices.shape
    stacked = jnp.moveaxis(matrices.reshape(-1, size, size), 0, -1)

    def sweep(index: Tensor, carried: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        # Carrying the pivot's row lets XLA update the matrices in place.
        swept, row, log_det = carried
        pivot, row = row[index], row - (jnp.arange(size) == index)[:, None]
        swept = swept - row[:, None] * (row / pivot)
        return swept, swept[jnp.minimum(index + 1, size - 1)], log_det + jnp.log(pivot)

    start = (stacked, stacked[0], jnp.zeros_like(stacked[0, 0]))
    swept, _, log_det = jax.lax.fori_loop(0, size, sweep, start)
    inverse = 2 * jnp.eye(size) - jnp.moveaxis(swept, -1, 0)
    return inverse.reshape(matrices.shape), log_det.reshape(batch)


@_invert.defjvp
def _invert_slopes(primals: tuple[Tensor], tangents: tuple[Tensor]) -> tuple[Tensor, Tensor]:
    (inverse, log_det), (change,) = _invert(*primals), tangents
    return (inverse, log_det), (-inverse @ change @ inverse, (inverse * change).sum(axis=(-2, -1)))


def _normal_cdf(z: Tensor) -> Tensor:
    return (1 + jax.lax.erf(z / 2**0.5)) / 2


JAX = Maths(jnp, _normal_cdf, jax.nn.sigmoid, jax.nn.softmax, _invert, jax.lax.stop_gradient)
