"""A training step of the bagging paper's convolutional network, with probably-out groups of two."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import torch
from jax import Array
from torch import Tensor
from torch.nn import functional

from training import Data, initial, jax_epoch, torch_epoch
from workload import Case, Run

GROUP, CLASSES, BATCH = 2, 10, 128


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


def torch_coins(like: Tensor) -> Tensor:
    """Channels last, and eight from each draw, which is far quicker than `bernoulli_`."""
    rows, channels, height, width = like.shape
    draws = torch.empty(like.numel() // 8, dtype=torch.int64).random_()
    return (draws.view(torch.uint8) & 1).view(rows, height, width, channels).permute(0, 3, 1, 2)


def in_torch(data: Data, layers: list[Layer], compiled: bool) -> Run:
    depth = data.x.shape[-1]
    modules = torch.nn.ModuleList()
    for layer in layers:
        modules.append(torch.nn.Conv2d(depth, GROUP * layer.channels, layer.size, 1, layer.padding))
        depth = layer.channels
    modules.append(torch.nn.Linear(depth, CLASSES)).to(memory_format=torch.channels_last)

    def network(images: Tensor) -> Tensor:
        x = images.permute(0, 3, 1, 2)
        for index, layer in enumerate(layers):
            nodes = modules[index](x).relu()
            first, second = (nodes * torch_coins(nodes)).chunk(GROUP, dim=1)
            x = first + second
            if layer.pooled:
                x = functional.max_pool2d(x, 3, 2, ceil_mode=True)
        return modules[-1](x.mean((2, 3)))

    return torch_epoch(network, list(modules.parameters()), data, "adam", compiled)


def in_jax(data: Data, layers: list[Layer]) -> Run:
    depth = data.x.shape[-1]
    weights = []
    for channels, size, _, _ in layers:
        weights.append(initial(size * size * depth, size, size, depth, GROUP * channels))
        depth = channels
    weights.append(initial(depth, depth, CLASSES))
    biases = [np.zeros(kernel.shape[-1], np.float32) for kernel in weights]
    convolve = partial(jax.lax.conv_general_dilated, dimension_numbers=("NHWC", "HWIO", "NHWC"))

    def network(parameters: list[Array], x: Array, key: Array) -> Array:
        kernels, offsets = parameters[: len(weights)], parameters[len(weights) :]
        keys = jax.random.split(key, len(layers))
        for index, layer in enumerate(layers):
            sums = convolve(x, kernels[index], (1, 1), "SAME" if layer.padding else "VALID")
            coins = jax.random.bits(keys[index], sums.shape, jnp.uint8) < 128
            first, second = jnp.split(jax.nn.relu(sums + offsets[index]) * coins, GROUP, axis=-1)
            x = first + second
            if layer.pooled:
                window, strides = (1, 3, 3, 1), (1, 2, 2, 1)
                x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, window, strides, "SAME")
        return x.mean(axis=(1, 2)) @ kernels[-1] + offsets[-1]

    return jax_epoch(network, weights + biases, data, "adam", scanned=False)


def case(name: str, width: float, image: tuple[int, int, int], steps: int) -> Case:
    x = np.random.default_rng(0).standard_normal((steps * BATCH, *image), np.float32)
    data, layers = Data(x, np.arange(len(x), dtype=np.int64) % CLASSES, BATCH), layers_of(width)
    peers = {
        "PyTorch eager": lambda: in_torch(data, layers, compiled=False),
        "PyTorch compiled": lambda: in_torch(data, layers, compiled=True),
        "JAX": lambda: in_jax(data, layers),
    }
    return Case(name, peers, steps)


def cases() -> Iterator[Case]:
    yield case("cnn/0.25", 0.25, (32, 32, 3), steps=8)
    yield case("cnn/0.5", 0.5, (32, 32, 3), steps=4)
    yield case("cnn/1", 1, (32, 32, 3), steps=2)
    yield case("cnn/grey", 0.25, (28, 28, 1), steps=8)
