"""A training step of the bagging paper's convolutional network: plain, or with probably out."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from torch import Tensor
from torch.nn import functional

import in_jax
import in_torch
from data import Data, Floats, initial, normal
from network import RATE_ON_NOISE, USUAL_RATE
from steps import in_each_precision
from workload import Case, Peers, Timer, warmed

CLASSES, BATCH = 10, 128
# The nodes in a group.
PLAIN, BAGGED = 1, 2
RATES = {PLAIN: RATE_ON_NOISE, BAGGED: USUAL_RATE["adam"]}


class Layer(NamedTuple):
    channels: int
    size: int
    padding: int
    pooled: bool = False


def layers_of(width: float) -> list[Layer]:
    narrow, middle, wide = (round(width * channels) for channels in (64, 128, 192))
    return [
        Layer(narrow, 3, 1),
        Layer(narrow, 3, 1, pooled=True),
        Layer(middle, 3, 1),
        Layer(middle, 3, 1, pooled=True),
        Layer(wide, 3, 0),
        Layer(wide, 1, 0),
    ]


def parameters_of(
    layers: list[Layer], group: int, depth: int, order: tuple[int, ...]
) -> list[Floats]:
    """Weights and bias in turn. A kernel is stored as outputs, rows, columns, inputs, and its
    axes are then put in this order."""
    parameters = []
    for channels, size, _, _ in layers:
        kernel = initial(size * size * depth, group * channels, size, size, depth)
        parameters += [kernel.transpose(order), np.zeros(group * channels, np.float32)]
        depth = channels
    return [*parameters, initial(depth, depth, CLASSES), np.zeros(CLASSES, np.float32)]


def with_torch(
    data: Data, layers: list[Layer], group: int, bfloat16: bool, compiled: bool
) -> Timer:
    """Channels lie last in memory throughout."""

    def loss(torch: in_torch.Torch, values: Sequence[Tensor], images: Tensor, y: Tensor) -> Tensor:
        x = images.permute(0, 3, 1, 2)
        for layer, kernel, bias in zip(layers, values[::2], values[1::2], strict=False):
            x = functional.conv2d(x, kernel, bias, padding=layer.padding).relu_()
            if group == BAGGED:
                coins = torch.random_bytes(*x.permute(0, 2, 3, 1).shape) & 1
                first, second = (x * coins.permute(0, 3, 1, 2)).chunk(group, dim=1)
                x = first + second
            if layer.pooled:
                x = functional.max_pool2d(x, 3, 2, ceil_mode=True)
        return torch.cross_entropies(torch.affine(x.mean((2, 3)), *values[-2:]), y).mean()

    start = parameters_of(layers, group, data.x.shape[-1], (0, 3, 1, 2))
    training = in_torch.Training(loss, start, data, "adam", RATES[group], bfloat16)
    return warmed((training.compiled() if compiled else training).step)


def with_jax(data: Data, layers: list[Layer], group: int, bfloat16: bool) -> Timer:
    convolve = partial(jax.lax.conv_general_dilated, dimension_numbers=("NHWC", "HWIO", "NHWC"))

    def loss(library: in_jax.Jax, values: Sequence[Array], x: Array, y: Array) -> Array:
        for layer, kernel, bias in zip(layers, values[::2], values[1::2], strict=False):
            padding = "SAME" if layer.padding else "VALID"
            x = jax.nn.relu(
                convolve(library.factor(x), library.factor(kernel), (1, 1), padding) + bias
            )
            if group == BAGGED:
                first, second = jnp.split(
                    x * (library.random_bytes(*x.shape) < 128), group, axis=-1
                )
                x = first + second
            if layer.pooled:
                window, strides = (1, 3, 3, 1), (1, 2, 2, 1)
                x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, window, strides, "SAME")
        return library.cross_entropies(library.affine(x.mean((1, 2)), *values[-2:]), y).mean()

    start = parameters_of(layers, group, data.x.shape[-1], (1, 2, 3, 0))
    return warmed(in_jax.Training(loss, start, data, "adam", RATES[group], bfloat16).step)


def case(name: str, width: float, group: int, image: tuple[int, int, int], steps: int) -> Case:
    layers, rows = layers_of(width), steps * BATCH
    data = cache(lambda: Data(normal(rows, *image), np.arange(rows) % CLASSES, BATCH))

    def peers(bfloat16: bool) -> Peers:
        return {
            "PyTorch": lambda: with_torch(data(), layers, group, bfloat16, compiled=False),
            "PyTorch compiled": lambda: with_torch(data(), layers, group, bfloat16, compiled=True),
            "JAX": lambda: with_jax(data(), layers, group, bfloat16),
        }

    return in_each_precision(name, peers)


def cases() -> Iterator[Case]:
    for width, steps in [(0.25, 8), (0.5, 4), (1, 2)]:
        yield case(f"cnn/{width}", width, BAGGED, (32, 32, 3), steps)
        yield case(f"cnn/plain/{width}", width, PLAIN, (32, 32, 3), steps)
    yield case("cnn/grey", 0.25, BAGGED, (28, 28, 1), steps=8)
