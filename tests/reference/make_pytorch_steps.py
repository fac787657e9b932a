"""Writes pytorch_steps.txt: a few steps of each method, as PyTorch takes them in float64.

It uses none of the library's code. It repeats the counter-based draws, so that both sides start
from the same weights and see the same masks. Run it again after changing a case or those draws:

    python tests/reference/make_pytorch_steps.py
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

SEED, MEMBERS, EPOCHS, AVERAGE_EVERY = 7, 2, 3, 2
ROWS, BATCH, FEATURES, WIDTH, CLASSES = 10, 4, 3, 4, 4
GOLDEN = 0x9E3779B97F4A7C15


class Stream:
    def __init__(self, seed: int) -> None:
        x = (seed + GOLDEN) % 2**64
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        self.key = x ^ x >> 31

    def fork(self, index: int) -> "Stream":
        return Stream(self.key + GOLDEN * index)

    def forks(self) -> Iterator["Stream"]:
        return map(self.fork, itertools.count())

    def uniform(self, members: int, rows: int, cols: int, draw: int = 0) -> Tensor:
        """In [0, 1), from a fork for each member."""
        keys = np.array([[self.fork(m).key] for m in range(members)], dtype=np.uint64)
        low, high = keys.astype(np.uint32), (keys >> 32).astype(np.uint32)
        x = np.arange(rows * cols, dtype=np.uint32) * 0x9E3779B9 + low
        x = (x ^ x >> 16) * 0x21F0AAAD
        x ^= high + draw * 0x85EBCA6B % 2**32
        x = (x ^ x >> 15) * 0xD35A2D97
        x = (x ^ x >> 15) * 0x735A2D97
        return torch.from_numpy((x >> 8) / 2**24).reshape(members, rows, cols)


# A layer maps members x rows x width values and the step, which is None in prediction.
Layer = Callable[[Tensor, int | None], Tensor]


def kwta(x: Tensor, keep: float) -> Tensor:
    order = x.argsort(dim=-1, descending=True, stable=True)
    return x * torch.zeros_like(x).scatter(-1, order[..., : int(keep * x.shape[-1])], 1)


def dropout(stream: Stream, x: Tensor, step: int | None) -> Tensor:
    return x if step is None else x * (stream.fork(step).uniform(*x.shape) >= 0.25) / 0.75


def masks(kind: str, stream: Stream, members: int, rows: int) -> Tensor:
    """Members x rows x nodes x groups, for groups of 3 and a keep of 0.6."""
    uniform = [stream.uniform(members, rows, WIDTH, draw) for draw in range(3)]
    if kind == "probably":
        return torch.stack(uniform, 2) < 0.6
    if kind == "single":
        return torch.stack([(uniform[0] * 3).floor() == node for node in range(3)], 2)
    normal = torch.special.ndtri(((uniform[0] * 4096).floor() + 0.5) / 4096)
    return (1.8 + math.sqrt(1.8 * 0.4) * normal).clamp(0, 3.6).unsqueeze(2)


class Network:
    """Makes layers, and keeps their parameters in order."""

    def __init__(self, streams: Iterator[Stream], members: int, xavier: bool) -> None:
        self.streams, self.members, self.xavier = streams, members, xavier
        self.parameters: list[Tensor] = []
        self.groups: list[Tensor] = []
        self.layers: list[Layer] = []

    def linear(self, inputs: int, outputs: int, nodes: int = 1) -> tuple[Tensor, Tensor]:
        ranges = (math.sqrt(6 / (inputs + outputs)), 0) if self.xavier else (inputs**-0.5,) * 2
        for rows, limit in zip((inputs, 1), ranges, strict=True):
            uniform = next(self.streams).uniform(self.members, rows, nodes * outputs)
            self.parameters.append((limit * (2 * uniform - 1)).requires_grad_())
        return self.parameters[-2], self.parameters[-1]

    def dense(self, inputs: int, outputs: int) -> None:
        weights, bias = self.linear(inputs, outputs)
        self.layers.append(lambda x, _: x @ weights + bias)

    def mix(self, outputs: int) -> None:
        """Starts as the members' sum over the root of their number."""
        start = torch.eye(outputs).repeat(1, MEMBERS, 1) / math.sqrt(MEMBERS)
        weights, bias = start.requires_grad_(), torch.zeros(1, 1, outputs, requires_grad=True)
        self.parameters += [weights, bias]
        self.layers.append(lambda x, _: x @ weights + bias)

    def residual(self) -> None:
        """Of layer norm, a dense layer and GELU."""
        gain = torch.ones(self.members, 1, WIDTH, requires_grad=True)
        offset = torch.zeros(self.members, 1, WIDTH, requires_grad=True)
        self.parameters += [gain, offset]
        next(self.streams), next(self.streams)
        weights, bias = self.linear(WIDTH, WIDTH)

        def layer(x: Tensor, _: int | None) -> Tensor:
            normed = functional.layer_norm(x, [WIDTH]) * gain + offset
            return x + functional.gelu(normed @ weights + bias)

        self.layers.append(layer)

    def bagged(self, kind: str, inputs: int) -> None:
        nodes, mean = {"probably": (3, 0.6), "single": (3, 1 / 3), "scale": (1, 1.8)}[kind]
        weights, bias = self.linear(inputs, WIDTH, nodes)
        stream = next(self.streams)

        def grouped(values: Tensor) -> Tensor:
            return values.view(*values.shape[:2], nodes, WIDTH)

        def layer(x: Tensor, step: int | None) -> Tensor:
            if step is None:
                return (mean * (x @ grouped(weights).sum(2) + grouped(bias).sum(2))).relu()
            mask = masks(kind, stream.fork(step), self.members, x.shape[1])
            return (mask * grouped(x @ weights + bias).relu()).sum(2)

        self.groups += [grouped(weights.detach()), grouped(bias.detach())]
        self.layers.append(layer)

    def build(self, names: str, outputs: int) -> "Network":
        inputs = FEATURES
        for name in names.split():
            if name == "relu":
                self.layers.append(lambda x, _: x.relu())
            elif name == "silu":
                self.layers.append(lambda x, _: functional.silu(x))
            elif name == "residual":
                self.residual()
            elif name == "kwinners":
                self.layers.append(lambda x, _: kwta(x, 0.5))
            elif name == "dropout":
                self.layers.append(partial(dropout, next(self.streams)))
            elif name == "dense":
                self.dense(inputs, WIDTH)
                inputs = WIDTH
            else:
                self.bagged(name, inputs)
                inputs = WIDTH
        self.dense(inputs, outputs)
        return self

    def __call__(self, x: Tensor, step: int | None) -> Tensor:
        for layer in self.layers:
            x = layer(x, step)
        return x


Optimizer = Callable[[list[Tensor]], torch.optim.Optimizer]
SGD = partial(torch.optim.SGD, lr=0.1, momentum=0.9, weight_decay=0.01)


def poisson(output: Tensor, y: Tensor) -> Tensor:
    """PyTorch's, less its value at a perfect fit."""
    return functional.poisson_nll_loss(output, y, reduction="none") - y + torch.xlogy(y, y)


LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "squared": lambda output, y: (output - y).square(),
    "absolute": lambda output, y: functional.l1_loss(output, y, reduction="none"),
    "huber": lambda output, y: functional.huber_loss(output, y, reduction="none", delta=0.5),
    "quantile": lambda output, y: (y - output) * (0.8 - (y < output).double()),
    "poisson": poisson,
}


@dataclass
class Case:
    name: str
    layers: str = "dense relu"
    combiner: str = "kwta"
    optimizer: Optimizer = SGD
    regression: bool = False
    delay: int = 0
    clip: float = math.inf
    smoothing: float = 0
    xavier: bool = False
    loss: str = "squared"
    soft: bool = False


class Ensemble:
    def __init__(self, case: Case, outputs: int) -> None:
        self.case = case
        streams = Stream(SEED).fork(0).forks()
        self.members = Network(next(streams).forks(), MEMBERS, case.xavier)
        self.members.build(case.layers, outputs)
        # The learned mix of kWTA, or the gate.
        self.gated = case.combiner in ("gated", "hard")
        self.extra = Network(next(streams).forks() if self.gated else streams, 1, case.xavier)
        if self.gated:
            self.extra.build(case.layers, MEMBERS)
        elif case.combiner == "kwta":
            self.extra.mix(outputs)

    def run(self, x: Tensor, step: int | None, epoch: int) -> tuple[Tensor, Tensor]:
        """The outputs that are scored, and the weight of each on each row."""
        f = self.members(x[None], step)
        if self.case.combiner == "average":
            f = f.mean(0, keepdim=True)
        elif self.case.combiner == "kwta":
            f = self.extra(torch.cat(list(f), 1)[None], step)
            if not self.case.regression and epoch >= self.case.delay:
                f = kwta(f, 0.75)
        if not self.gated:
            return f, torch.ones(f.shape[:2])
        scores = self.extra(x[None], step)[0]
        if self.case.combiner == "hard" or step is None:
            # Times 0, so that the gate's gradient is 0 and not missing, and its weights decay.
            return f, (functional.one_hot(scores.argmax(1), MEMBERS) / MEMBERS + 0 * scores).T
        return f, scores.softmax(1).T

    def loss(self, output: Tensor, y: Tensor) -> Tensor:
        if self.case.regression:
            return LOSSES[self.case.loss](output, y).sum(1)
        smoothing = self.case.smoothing
        return functional.cross_entropy(output, y, reduction="none", label_smoothing=smoothing)

    def predict(self, x: Tensor) -> Tensor:
        f, shares = self.run(x, None, EPOCHS - 1)
        f = f if self.case.regression else f.softmax(2)
        combined = (f * (shares / shares.sum(0))[..., None]).sum(0)
        return combined.exp() if self.case.loss == "poisson" else combined


def train(case: Case, x: Tensor, labels: Tensor, targets: Tensor) -> dict[str, Tensor]:
    mean, deviation = targets.mean(0), targets.std(0, correction=0)
    if case.loss == "poisson":
        targets, mean, deviation = targets.abs(), 0 * mean, targets.abs().mean(0)
    y = (targets - mean) / deviation if case.regression else labels
    if case.soft:
        y = 0.7 * functional.one_hot(y, CLASSES) + 0.3 * functional.one_hot(y // 2, CLASSES)
    ensemble = Ensemble(case, targets.shape[1] if case.regression else CLASSES)
    parameters = ensemble.members.parameters + ensemble.extra.parameters
    optimizer = case.optimizer(parameters)
    losses: list[Tensor] = []
    for epoch in range(EPOCHS):
        for rows, truth in zip(x.split(BATCH), y.split(BATCH), strict=True):
            outputs, shares = ensemble.run(rows, len(losses), epoch)
            each = torch.stack([ensemble.loss(output, truth) for output in outputs])
            losses.append((shares * each).sum(0).mean())
            if case.combiner == "gated":
                sent = functional.one_hot(shares.argmax(0), MEMBERS).double().mean(0)
                losses[-1] = losses[-1] + 0.15 * MEMBERS * (sent * shares.mean(1)).sum()
            optimizer.zero_grad()
            losses[-1].backward()  # type: ignore[no-untyped-call, unused-ignore]
            torch.nn.utils.clip_grad_norm_(parameters, case.clip)
            optimizer.step()
        if (epoch + 1) % AVERAGE_EVERY == 0:
            for group in ensemble.members.groups + ensemble.extra.groups:
                group[:] = group.mean(2, keepdim=True)
    predictions = ensemble.predict(x)
    return {
        f"{case.name}.losses": torch.stack(losses),
        f"{case.name}.weights": torch.cat([parameter.flatten() for parameter in parameters]),
        f"{case.name}.predictions": predictions * deviation + mean
        if case.regression
        else predictions,
    }


def cases() -> Sequence[Case]:
    combiners = ("independent", "average", "kwta", "gated", "hard")
    adam = partial(torch.optim.Adam, lr=0.02)
    return [
        *(Case(name, combiner=name) for name in combiners),
        *(Case(f"{name}_regression", combiner=name, regression=True, clip=2) for name in combiners),
        Case("delay", delay=2),
        Case("kwinners", "dense kwinners dense kwinners"),
        Case("dropout", "dropout dense relu dropout"),
        Case("probably", "probably probably", "average"),
        Case("single", "single single"),
        Case("scale", "scale scale", "gated"),
        Case("xavier", "single", optimizer=adam, xavier=True),
        Case("adam", optimizer=partial(adam, betas=(0.8, 0.9), eps=1e-3, weight_decay=0.1)),
        Case("adamw", optimizer=partial(torch.optim.AdamW, lr=0.02, weight_decay=0.1)),
        Case("clip", clip=0.2),
        Case("smoothing", smoothing=0.2),
        Case("residual", "dense silu residual"),
        Case("soft", soft=True, smoothing=0.2),
        *(
            Case(name, combiner="independent", regression=True, clip=2, loss=name)
            for name in LOSSES
        ),
    ]


def main() -> None:
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    random = np.random.default_rng(0)
    x, targets = (torch.from_numpy(random.normal(size=(ROWS, n)).round(2)) for n in (FEATURES, 2))
    labels = torch.arange(ROWS) % CLASSES
    lines = {"x": x, "labels": labels, "targets": targets}
    for case in cases():
        lines |= train(case, x, labels, targets)
    with Path(__file__).with_name("pytorch_steps.txt").open("w") as file:
        print(f"# Written by make_pytorch_steps.py with PyTorch {torch.__version__}.", file=file)
        for name, values in lines.items():
            print(name, *(f"{value:.6g}" for value in values.flatten().tolist()), file=file)


if __name__ == "__main__":
    main()
