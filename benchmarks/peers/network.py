"""Any dense ensemble, written once for PyTorch and JAX, with its members stacked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from data import Floats, initial

Tensor = Any

MOMENTUM, SGD_DECAY = 0.9, 1e-5
BETA1, BETA2, EPSILON, ADAMW_DECAY = 0.9, 0.999, 1e-8, 0.01
USUAL_RATE = {"sgd": 0.1, "adam": 1e-3}
RATE_ON_NOISE = 1e-6


class Library(Protocol):
    """What the libraries spell differently, or do fastest in different ways."""

    def affine(self, x: Tensor, weights: Tensor, bias: Tensor) -> Tensor: ...
    def relu(self, x: Tensor) -> Tensor: ...
    def softmax(self, x: Tensor) -> Tensor: ...
    def kwta(self, x: Tensor, k: int) -> Tensor: ...
    def cross_entropies(self, logits: Tensor, labels: Tensor) -> Tensor: ...
    def random_bytes(self, *shape: int) -> Tensor: ...
    def random_normal(self, *shape: int) -> Tensor: ...
    def one_of(self, groups: Tensor) -> Tensor: ...


Loss = Callable[[Any, Sequence[Tensor], Tensor, Tensor], Tensor]
"""Of a library, the parameters, the inputs and the targets."""


@dataclass(frozen=True)
class Network:
    """../networks.txt says what the fields mean."""

    members: int
    widths: Sequence[int]
    batch: int = 100
    rows: int = 0
    zeros: float = 0.0
    task: str = "classification"
    combiner: str = "kwta"
    sampler: str = "none"
    group: int = 4
    dropout: float = 0.0
    optimizer: str = "sgd"
    threads: int = 0

    @classmethod
    def named(cls, name: str) -> "Network":
        _, shape, *settings = name.split("/")
        members, *widths = map(int, shape.replace("x", "-").split("-"))
        pairs = (setting.split(":") for setting in settings)
        return cls(members, widths, **{key: type(getattr(cls, key))(text) for key, text in pairs})

    def parameters(self) -> list[Floats]:
        """Weights and bias in turn: the members', then the combiner's."""
        outputs = self.widths[-1]
        parameters = list(self._layers(self.members, outputs))
        if self.combiner == "moe":
            parameters += self._layers(1, self.members)
        if self.combiner == "kwta":
            joined = self.members * outputs
            parameters += [initial(joined, joined, outputs), initial(joined, outputs)]
        return parameters

    def outputs(self, library: Library, parameters: Sequence[Tensor], x: Tensor) -> Tensor:
        """What the loss is taken of: rows by outputs, or that for each member."""
        outputs = self._forward(library, iter(parameters), x, self.members)
        if self.combiner == "average":
            return outputs.mean(0)
        if self.combiner != "kwta":
            return outputs
        mixed = library.affine(outputs.swapaxes(0, 1).reshape(len(x), -1), *parameters[-2:])
        k = max(1, self.widths[-1] * 3 // 4)
        return mixed if self.task == "regression" else library.kwta(mixed, k)

    def loss(self, library: Library, parameters: Sequence[Tensor], x: Tensor, y: Tensor) -> Tensor:
        outputs = self.outputs(library, parameters, x)
        if self.task == "regression":
            losses = ((outputs - y) ** 2).mean(-1)
        else:
            losses = library.cross_entropies(outputs, y)
        if self.combiner == "moe":
            gate = self._forward(library, iter(parameters[len(parameters) // 2 :]), x, 1)
            losses = losses * library.softmax(gate[0]).T
        return losses.mean() if losses.ndim == 1 else losses.sum() / len(x)

    def _layers(self, members: int, outputs: int) -> Iterator[Floats]:
        """The first layers of all members are one wide matrix."""
        nodes = self.group if self.sampler in ("probably", "single") else 1
        columns = [nodes * width for width in self.widths[1:-1]] + [outputs]
        for depth, (inputs, width) in enumerate(zip(self.widths, columns, strict=False)):
            if depth == 0 or members == 1:
                yield from (initial(inputs, *rows, members * width) for rows in ([inputs], []))
            else:
                yield from (initial(inputs, members, rows, width) for rows in (inputs, 1))

    def _forward(self, library: Library, layers: Iterator[Tensor], x: Tensor, count: int) -> Tensor:
        """Members by rows by outputs."""
        for depth in range(len(self.widths) - 2):
            x = self._activate(library, library.affine(x, next(layers), next(layers)))
            if self.dropout > 0:
                kept = library.random_bytes(*x.shape) >= round(256 * self.dropout)
                x = x * kept / (1 - self.dropout)
            if depth == 0 and count > 1:
                x = x.reshape(len(x), count, -1).swapaxes(0, 1)
        x = library.affine(x, next(layers), next(layers))
        return x if count > 1 else x[None]

    def _activate(self, library: Library, x: Tensor) -> Tensor:
        if self.sampler == "none":
            return library.relu(x)
        if self.sampler == "scale":
            scales = library.random_normal(*x.shape) * (self.group / 4) ** 0.5 + self.group / 2
            return library.relu(x) * scales.clip(0, self.group)
        groups = x.reshape(*x.shape[:-1], self.group, -1)
        if self.sampler == "single":
            return library.relu(library.one_of(groups))
        return (library.relu(groups) * (library.random_bytes(*groups.shape) < 128)).sum(-2)
