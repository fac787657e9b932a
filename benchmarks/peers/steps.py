"""A training step of a dense network, with gathering the batch and the optimizer."""

import os
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

import in_jax
import in_torch
from data import FASHION_MNIST, Data, Floats, normal, read_images
from network import RATE_ON_NOISE, USUAL_RATE, Loss, Network
from workload import Case, Peers, benchmark, warmed

IMAGE_ROWS = 27_000


def in_each_precision(name: str, peers: Callable[[bool], Peers]) -> Case:
    """`peers` is told whether they are to use bfloat16."""
    # Where the processor lacks it, it gains them nothing, and slows PyTorch up to eighty times.
    rounding = peers(True) if in_torch.has_bfloat16() else {}
    ours = benchmark(f"{name}/precision:bfloat16")
    return Case(name, benchmark(name), peers(False), ours, rounding)


def case(name: str, network: Network, load: Callable[[], Data], rate: float | None = None) -> Case:
    data = cache(load)

    def arguments() -> tuple[Loss, list[Floats], Data, str, float]:
        chosen = rate or USUAL_RATE[network.optimizer]
        return network.loss, network.parameters(), data(), network.optimizer, chosen

    def peers(bfloat16: bool) -> Peers:
        def with_torch() -> in_torch.Training:
            return in_torch.Training(*arguments(), bfloat16)

        quick: Peers = {
            "JAX": lambda: warmed(in_jax.Training(*arguments(), bfloat16).epoch, data().steps),
            "PyTorch": lambda: warmed(with_torch().step),
        }
        if rate is not None:  # Compiling takes too long to try on every shape.
            return quick
        return {**quick, "PyTorch compiled": lambda: warmed(with_torch().compiled().step)}

    return in_each_precision(name, peers)


def images(folder: Path, batch: int, brighter: float = 0) -> Data:
    x, y = read_images(folder, "train", IMAGE_ROWS)
    return Data(x + np.float32(brighter), y, batch)


def ensemble() -> Iterator[Case]:
    network = Network(5, [784, 100, 10])
    yield case("ensemble/fashion", network, lambda: images(FASHION_MNIST, 100))
    if folder := os.environ.get("TROUPE_MNIST"):
        yield case("ensemble/mnist", network, lambda: images(Path(folder), 100))
    yield case("ensemble/dense", network, lambda: images(FASHION_MNIST, 100, brighter=1 / 255))


def tabular() -> Iterator[Case]:
    x = normal(20_000, 30)
    data = Data(x, (x[:, 0] * x[:, 1] > 0).astype(np.int64), batch=40)
    yield case("tabular", Network(4, [30, 100, 2]), lambda: data)


def bagging() -> Iterator[Case]:
    widths = [784, 128, 128, 10]
    network = Network(1, widths, combiner="independent", sampler="single", optimizer="adam")
    yield case("bagging", network, lambda: images(FASHION_MNIST, 128))


def noise(network: Network) -> Data:
    rows, outputs = network.rows or 20 * network.batch, network.widths[-1]
    x = normal(rows, network.widths[0])
    x *= np.random.default_rng(0).random(x.shape, np.float32) >= network.zeros
    y = normal(rows, outputs) if network.task == "regression" else np.arange(rows) % outputs
    return Data(x, y, network.batch)


def described(workload: str) -> Iterator[Case]:
    listed = (Path(__file__).parents[1] / "networks.txt").read_text()
    for name in os.environ.get("TROUPE_NETWORKS", listed).splitlines():
        if name.startswith(f"{workload}/"):
            network = Network.named(name)
            yield case(name, network, partial(noise, network), RATE_ON_NOISE)


shapes = partial(described, "shapes")
variants = partial(described, "variants")
products = partial(described, "products")
