"""Training in JAX, at its fastest."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from data import Data, Floats
from network import ADAMW_DECAY, BETA1, BETA2, EPSILON, MOMENTUM, SGD_DECAY, Loss


class Jax:
    """For one step, whose number seeds the draws."""

    relu = staticmethod(jax.nn.relu)
    softmax = staticmethod(jax.nn.softmax)

    def __init__(self, step: Array) -> None:
        self.step, self.draws = step, 0

    @staticmethod
    def affine(x: Array, weights: Array, bias: Array) -> Array:
        return x @ weights + bias

    @staticmethod
    def factor(x: Array) -> Array:
        """As it enters a convolution."""
        return x

    @staticmethod
    def kwta(x: Array, k: int) -> Array:
        values, width = jax.lax.stop_gradient(x), x.shape[1]
        if width <= 128:  # Comparing all pairs is faster than top_k here.
            return x * ((values[:, None, :] > values[:, :, None]).sum(axis=2) < k)
        if 2 * k > width:
            return x * (x >= -jax.lax.top_k(-values, width - k + 1)[0].min(axis=1, keepdims=True))
        return x * (x >= jax.lax.top_k(values, k)[0].min(axis=1, keepdims=True))

    @staticmethod
    def cross_entropies(logits: Array, labels: Array) -> Array:
        places = jnp.broadcast_to(labels, logits.shape[:-1])[..., None]
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), places, axis=-1)[..., 0]

    def random_bytes(self, *shape: int) -> Array:
        return (self._bits(shape) >> 24).astype(jnp.uint8)

    def random_normal(self, *shape: int) -> Array:
        return 2**0.5 * jax.lax.erf_inv(((self._bits(shape) >> 16) + 0.5) / 2**15 - 1)

    def one_of(self, groups: Array) -> Array:
        *rows, group, width = groups.shape
        chosen = self.random_bytes(*rows, 1, width) % group
        return (groups * (chosen == jnp.arange(group)[:, None])).sum(axis=-2)

    def _bits(self, shape: Sequence[int]) -> Array:
        """A hash of the position. It can make a step twice as fast as `jax.random` does."""
        self.draws += 1
        seed = jnp.uint32(64 * self.step + self.draws) * jnp.uint32(0x9E3779B9)
        x = jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape) + seed
        x = (x ^ x >> 16) * jnp.uint32(0x7FEB352D)
        return (x ^ x >> 15) * jnp.uint32(0x846CA68B)


def _multiply(a: Array, b: Array) -> Array:
    """XLA uses the processor's bfloat16 only if both factors have it and the sums do not."""
    a, b = a.astype(jnp.bfloat16), b.astype(jnp.bfloat16)
    return jnp.matmul(a, b, preferred_element_type=jnp.float32)


def _gradients(factors: tuple[Array, Array], dy: Array) -> tuple[Array, Array]:
    """JAX's own would leave `dy` in float32."""
    x, weights = factors
    # Folded into the product, this transposition would send it to a float32 kernel.
    turned = jax.lax.optimization_barrier(x.astype(jnp.bfloat16).mT)
    return _multiply(dy, weights.mT).astype(x.dtype), _multiply(turned, dy)


_product = jax.custom_vjp(_multiply)
_product.defvjp(lambda x, weights: (_multiply(x, weights), (x, weights)), _gradients)


class JaxInBfloat16(Jax):
    @staticmethod
    def affine(x: Array, weights: Array, bias: Array) -> Array:
        return _product(x, weights) + bias

    @staticmethod
    def factor(x: Array) -> Array:
        return x.astype(jnp.bfloat16)


class State(NamedTuple):
    """A parameter and its optimizer's moments. SGD's second moment is empty."""

    value: Array
    first: Array
    second: Array


def sgd(old: State, gradient: Array, rate: float, _step: Array) -> State:
    velocity = MOMENTUM * old.first + gradient + SGD_DECAY * old.value
    return State(old.value - rate * velocity, velocity, old.second)


def adam(old: State, gradient: Array, rate: float, step: Array, decay: float = 0) -> State:
    first = BETA1 * old.first + (1 - BETA1) * gradient
    second = BETA2 * old.second + (1 - BETA2) * gradient * gradient
    size, unbias = rate / (1 - BETA1**step), 1 / (1 - BETA2**step)
    change = size * first / (jnp.sqrt(second * unbias) + EPSILON)
    return State((1 - rate * decay) * old.value - change, first, second)


UPDATES: dict[str, Callable[..., State]] = {
    "sgd": sgd,
    "adam": adam,
    "adamw": partial(adam, decay=ADAMW_DECAY),
}

Carry = tuple[list[State], Array]


class Training:
    def __init__(
        self,
        loss: Loss,
        start: Sequence[Floats],
        data: Data,
        optimizer: str,
        rate: float,
        bfloat16: bool = False,
    ) -> None:
        update, library = UPDATES[optimizer], JaxInBfloat16 if bfloat16 else Jax

        def step(carry: Carry, rows: Array, x: Array, y: Array) -> Carry:
            states, count = carry
            values = [state.value for state in states]
            gradients = jax.grad(partial(loss, library(count)))(values, x[rows], y[rows])
            pairs = zip(states, gradients, strict=True)
            return [update(state, gradient, rate, count) for state, gradient in pairs], count + 1

        def scan(first: Carry, epoch: Array, x: Array, y: Array) -> Carry:
            return jax.lax.scan(lambda old, rows: (step(old, rows, x, y), None), first, epoch)[0]

        self.one, self.all = (jax.jit(function, donate_argnums=0) for function in (step, scan))
        self.epochs, self.batches = data.epochs(), chain.from_iterable(data.epochs())
        self.data = jax.device_put((library.factor(data.x), data.y))
        states = [
            State(p, np.zeros_like(p), np.zeros(0 if optimizer == "sgd" else p.shape, np.float32))
            for p in start
        ]
        self.carry = jax.device_put((states, np.float32(1)), may_alias=False)

    def step(self) -> None:
        self.carry = jax.block_until_ready(self.one(self.carry, next(self.batches), *self.data))

    def epoch(self) -> None:
        """As one compiled loop."""
        self.carry = jax.block_until_ready(self.all(self.carry, next(self.epochs), *self.data))

    def parameters(self) -> list[Floats]:
        return [np.array(state.value) for state in self.carry[0]]

    @staticmethod
    def apply(function: Callable[..., Array], parameters: Sequence[Floats], x: Floats) -> Floats:
        return np.asarray(_apply(function, parameters, x))


@partial(jax.jit, static_argnums=0)
def _apply(function: Callable[..., Array], parameters: Sequence[Array], x: Array) -> Array:
    return function(Jax(0), parameters, x)
