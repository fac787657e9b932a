"""Training data, and an epoch of training in PyTorch and in JAX at their fastest."""

import gzip
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import torch
from jax import Array
from numpy.typing import NDArray
from torch import Tensor

from workload import Floats, Run

FASHION_MNIST = os.environ.get("TROUPE_FASHION_MNIST", "/usr/share/datasets/fashion-mnist")

SGD_RATE, MOMENTUM, DECAY = 0.1, 0.9, 1e-5
ADAM_RATE, BETA1, BETA2, EPSILON = 1e-3, 0.9, 0.999, 1e-8

Optimizer = Literal["sgd", "adam"]


@dataclass(frozen=True)
class Data:
    """Rows and their classes, in a whole number of batches."""

    x: Floats
    y: NDArray[np.int64]
    batch: int

    @property
    def steps(self) -> int:
        return len(self.x) // self.batch


def read_images(folder: str, batch: int, steps: int) -> Data:
    """The first training rows of an MNIST-style folder."""

    def read(name: str, header: int, count: int) -> NDArray[np.uint8]:
        path = min(Path(folder).glob(f"train-{name}*"))
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            return np.frombuffer(file.read(header + count), np.uint8, offset=header)

    rows = batch * steps
    pixels = read("images", 16, rows * 784).reshape(rows, 784).astype(np.float32)
    return Data(pixels / np.float32(255), read("labels", 8, rows).astype(np.int64), batch)


def initial(fan_in: int, *shape: int) -> Floats:
    bound = fan_in**-0.5
    return np.random.default_rng(shape).uniform(-bound, bound, shape).astype(np.float32)


def trainable(arrays: Sequence[Floats]) -> list[Tensor]:
    return [torch.from_numpy(array).requires_grad_() for array in arrays]


def torch_epoch(
    network: Callable[[Tensor], Tensor],
    parameters: list[Tensor],
    data: Data,
    optimizer: Optimizer,
    compiled: bool = False,
) -> Run:
    x, y = torch.from_numpy(data.x), torch.from_numpy(data.y)
    update = (
        torch.optim.SGD(parameters, SGD_RATE, MOMENTUM, weight_decay=DECAY, fused=True)
        if optimizer == "sgd"
        else torch.optim.Adam(parameters, ADAM_RATE, (BETA1, BETA2), EPSILON, fused=True)
    )

    def eager_loss(inputs: Tensor, labels: Tensor) -> Tensor:
        return torch.nn.functional.cross_entropy(network(inputs), labels)

    # After an earlier case of another shape, PyTorch would compile slower code for any shape.
    torch.compiler.reset()
    loss = torch.compile(eager_loss) if compiled else eager_loss

    def epoch() -> None:
        for rows in torch.randperm(len(x)).view(data.steps, data.batch):
            update.zero_grad()
            loss(x.index_select(0, rows), y[rows]).backward()
            update.step()

    return epoch


class State(NamedTuple):
    """A parameter and its optimizer's moments. SGD's second moment is empty."""

    value: Array
    first: Array
    second: Array


def sgd(old: State, gradient: Array, _step: Array) -> State:
    velocity = MOMENTUM * old.first + gradient + DECAY * old.value
    return State(old.value - SGD_RATE * velocity, velocity, old.second)


def adam(old: State, gradient: Array, step: Array) -> State:
    first = BETA1 * old.first + (1 - BETA1) * gradient
    second = BETA2 * old.second + (1 - BETA2) * gradient * gradient
    rate, unbias = ADAM_RATE / (1 - BETA1**step), 1 / (1 - BETA2**step)
    return State(old.value - rate * first / (jnp.sqrt(second * unbias) + EPSILON), first, second)


Carry = tuple[list[State], Array, Array]


def jax_epoch(
    network: Callable[[list[Array], Array, Array], Array],
    parameters: list[Floats],
    data: Data,
    optimizer: Optimizer,
    scanned: bool = True,
) -> Run:
    """`network` takes parameters, inputs and a random key.

    If `scanned`, the whole epoch is one compiled loop; otherwise each step is compiled alone.
    """
    update = sgd if optimizer == "sgd" else adam

    def loss(values: list[Array], inputs: Array, labels: Array, key: Array) -> Array:
        log_probabilities = jax.nn.log_softmax(network(values, inputs, key))
        return -jnp.take_along_axis(log_probabilities, labels[:, None], axis=1).mean()

    def step(carry: Carry, rows: Array, x: Array, y: Array) -> Carry:
        states, count, key = carry
        key, masks = jax.random.split(key)
        gradients = jax.grad(loss)([state.value for state in states], x[rows], y[rows], masks)
        states = [update(s, g, count) for s, g in zip(states, gradients, strict=True)]
        return states, count + 1, key

    def scan(start: Carry, batches: Array, x: Array, y: Array) -> Carry:
        return jax.lax.scan(lambda carry, rows: (step(carry, rows, x, y), None), start, batches)[0]

    compiled = jax.jit(scan if scanned else step, donate_argnums=0)
    x, y = jnp.asarray(data.x), jnp.asarray(data.y, jnp.int32)
    states = [
        State(jnp.array(p), jnp.zeros_like(p), jnp.zeros(p.shape if optimizer == "adam" else 0))
        for p in parameters
    ]
    carry = (states, jnp.float32(1), jax.random.key(0, impl="rbg"))
    random = np.random.default_rng(0)

    def epoch() -> None:
        nonlocal carry
        batches = random.permutation(len(x)).reshape(data.steps, data.batch)
        for rows in [batches] if scanned else batches:
            carry = compiled(carry, rows, x, y)
        jax.block_until_ready(carry)

    return epoch
