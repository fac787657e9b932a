"""A training step of a network with two hidden layers of single-out groups."""

from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np
import torch
from jax import Array
from torch import Tensor

from training import FASHION_MNIST, Data, initial, jax_epoch, read_images, torch_epoch, trainable
from workload import Case, Floats, Run

WIDTH, GROUP, CLASSES = 128, 4, 10


def initial_parameters(inputs: int) -> list[Floats]:
    """The three layers' weights, then their biases."""
    shapes = [(inputs, GROUP * WIDTH), (WIDTH, GROUP * WIDTH), (WIDTH, CLASSES)]
    weights = [initial(shape[0], *shape) for shape in shapes]
    return weights + [np.zeros(outputs, np.float32) for _, outputs in shapes]


def in_torch(data: Data, compiled: bool) -> Run:
    parameters = trainable(initial_parameters(data.x.shape[1]))
    weights, biases = parameters[:3], parameters[3:]

    def network(x: Tensor) -> Tensor:
        for layer in range(2):
            nodes = torch.addmm(biases[layer], x, weights[layer]).view(-1, GROUP, WIDTH)
            chosen = torch.randint(GROUP, (len(x), 1, WIDTH))
            x = nodes.gather(1, chosen).squeeze(1).relu()
        return torch.addmm(biases[2], x, weights[2])

    return torch_epoch(network, parameters, data, "adam", compiled)


def in_jax(data: Data) -> Run:
    def network(parameters: list[Array], x: Array, key: Array) -> Array:
        weights, biases = parameters[:3], parameters[3:]
        chosen = jax.random.bits(key, (2, len(x), 1, WIDTH), jnp.uint8) % GROUP
        for layer in range(2):
            nodes = (x @ weights[layer] + biases[layer]).reshape(-1, GROUP, WIDTH)
            mask = chosen[layer] == jnp.arange(GROUP)[:, None]
            x = jax.nn.relu((nodes * mask).sum(axis=1))
        return x @ weights[2] + biases[2]

    return jax_epoch(network, initial_parameters(data.x.shape[1]), data, "adam")


def cases() -> Iterator[Case]:
    data = read_images(FASHION_MNIST, batch=128, steps=200)
    peers = {
        "PyTorch eager": lambda: in_torch(data, compiled=False),
        "PyTorch compiled": lambda: in_torch(data, compiled=True),
        "JAX scan": lambda: in_jax(data),
    }
    yield Case("bagging", peers, data.steps)
