"""Training data and initial weights."""

import gzip
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

FASHION_MNIST = Path(os.environ.get("TROUPE_FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))


@dataclass(frozen=True)
class Data:
    """Rows, with their classes or their regression targets."""

    x: Floats
    y: NDArray[Any]
    batch: int

    @property
    def steps(self) -> int:
        return len(self.x) // self.batch

    def epochs(self) -> Iterator[NDArray[np.int64]]:
        """Each is a new order of the rows, in whole batches."""
        random = np.random.default_rng(0)
        while True:
            yield random.permutation(len(self.x))[: self.steps * self.batch].reshape(self.steps, -1)


def read_idx(folder: Path, name: str) -> NDArray[np.uint8]:
    """From an MNIST-style folder, by the start of a file's name, such as "train-images"."""
    path = min(folder.glob(f"{name}*"))
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if name.endswith("labels"):
        return np.frombuffer(content, np.uint8, offset=8)
    return np.frombuffer(content, np.uint8, offset=16).reshape(-1, 784)


def read_images(folder: Path, part: str, rows: int | None = None) -> tuple[Floats, NDArray[Any]]:
    pixels, labels = (read_idx(folder, f"{part}-{kind}")[:rows] for kind in ("images", "labels"))
    return np.divide(pixels, 255, dtype=np.float32), labels.astype(np.int64)


def normal(*shape: int) -> Floats:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def initial(fan_in: int, *shape: int) -> Floats:
    uniform = np.random.default_rng(shape).random(shape, np.float32)
    return (2 * uniform - 1) * np.float32(fan_in**-0.5)
