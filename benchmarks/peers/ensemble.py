"""A training step of a kWTA ensemble whose members have one hidden layer."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import torch
from jax import Array
from torch import Tensor, nn

from kwta import jax_kwta
from training import FASHION_MNIST, Data, initial, jax_epoch, read_images, torch_epoch, trainable
from workload import Case, Floats, Run


@dataclass(frozen=True)
class Ensemble:
    data: Data
    members: int
    classes: int
    hidden: int = 100

    @property
    def k(self) -> int:
        return max(1, self.classes * 3 // 4)

    def compete(self, logits: Tensor) -> Tensor:
        return logits * (logits >= logits.topk(self.k).values[:, -1:])

    def stacked_parameters(self) -> list[Floats]:
        """Weights and biases of all the first layers as one, the output layers, and the head."""
        inputs, units = self.data.x.shape[1], self.members * self.hidden
        outputs = self.members * self.classes
        return [
            initial(inputs, inputs, units),
            initial(inputs, units),
            initial(self.hidden, self.members, self.hidden, self.classes),
            initial(self.hidden, self.members, self.classes),
            initial(outputs, outputs, self.classes),
            initial(outputs, self.classes),
        ]

    def torch_modules(self) -> Run:
        inputs = self.data.x.shape[1]
        members = nn.ModuleList(
            nn.Sequential(
                nn.Linear(inputs, self.hidden), nn.ReLU(), nn.Linear(self.hidden, self.classes)
            )
            for _ in range(self.members)
        )
        head = nn.Linear(self.members * self.classes, self.classes)

        def network(x: Tensor) -> Tensor:
            return self.compete(head(torch.cat([member(x) for member in members], dim=1)))

        return torch_epoch(network, [*members.parameters(), *head.parameters()], self.data, "sgd")

    def torch_stacked(self, compiled: bool = False) -> Run:
        parameters = trainable(self.stacked_parameters())
        first, first_bias, second, second_bias, head, head_bias = parameters

        def network(x: Tensor) -> Tensor:
            hidden = torch.addmm(first_bias, x, first).relu().view(-1, self.members, self.hidden)
            outputs = torch.baddbmm(second_bias[:, None], hidden.transpose(0, 1), second)
            return self.compete(torch.addmm(head_bias, outputs.transpose(0, 1).flatten(1), head))

        return torch_epoch(network, parameters, self.data, "sgd", compiled)

    def jax_scan(self) -> Run:
        def network(parameters: list[Array], x: Array, _key: Array) -> Array:
            first, first_bias, second, second_bias, head, head_bias = parameters
            hidden = jax.nn.relu(x @ first + first_bias).reshape(-1, self.members, self.hidden)
            outputs = jnp.einsum("rmi,mio->rmo", hidden, second) + second_bias
            return jax_kwta(outputs.reshape(len(x), -1) @ head + head_bias, self.k)

        return jax_epoch(network, self.stacked_parameters(), self.data, "sgd")

    def case(self, name: str) -> Case:
        peers = {
            "PyTorch modules": self.torch_modules,
            "PyTorch stacked": self.torch_stacked,
            "PyTorch compiled": lambda: self.torch_stacked(compiled=True),
            "JAX scan": self.jax_scan,
        }
        return Case(name, peers, self.data.steps)


def image_cases() -> Iterator[Case]:
    def case(name: str, data: Data) -> Case:
        return Ensemble(data, members=5, classes=10).case(f"ensemble/{name}")

    fashion = read_images(FASHION_MNIST, batch=100, steps=270)
    yield case("fashion", fashion)
    if folder := os.environ.get("TROUPE_MNIST"):
        yield case("mnist", read_images(folder, fashion.batch, fashion.steps))
    yield case("dense", Data(fashion.x + np.float32(1 / 255), fashion.y, fashion.batch))


def tabular_cases() -> Iterator[Case]:
    x = np.random.default_rng(0).standard_normal((20_000, 30), np.float32)
    y = (np.sign(x[:, 0]) == np.sign(x[:, 1])).astype(np.int64)
    yield Ensemble(Data(x, y, batch=40), members=4, classes=2).case("tabular")
