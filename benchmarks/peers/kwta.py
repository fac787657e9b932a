"""kWTA out of place on four million values. The peers do less than we do: they let ties win."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import torch

from data import Floats, normal
from in_jax import Jax
from in_torch import Torch
from workload import Case, Timer, benchmark, warmed

VALUES = 2**22
WIDTH_AND_K = [(10, 7), (256, 32), (1024, 768), (4096, 64), (65_536, 6553)]


def with_numpy(x: Floats, k: int) -> Timer:
    """Each thread partitions blocks of rows that fit in its cache."""
    rows, width = x.shape
    height = max(1, 2**16 // width)
    blocks = [slice(first, first + height) for first in range(0, rows, height)]
    threads = len(os.sched_getaffinity(0))
    pool = ThreadPoolExecutor(threads)
    out = np.empty_like(x)

    def work(thread: int) -> None:
        for block in blocks[thread::threads]:
            cut = np.partition(x[block], width - k)[:, width - k, None]
            np.multiply(x[block], x[block] >= cut, out=out[block])

    return warmed(lambda: list(pool.map(work, range(threads))))


def with_torch(values: Floats, k: int) -> Timer:
    return warmed(partial(Torch.kwta, torch.from_numpy(values), k))


def with_jax(values: Floats, k: int) -> Timer:
    x, compiled = jnp.asarray(values), jax.jit(partial(Jax.kwta, k=k))
    return warmed(lambda: compiled(x).block_until_ready())


def cases() -> Iterator[Case]:
    ways = {"NumPy": with_numpy, "PyTorch": with_torch, "JAX": with_jax}
    for width, k in WIDTH_AND_K:
        x = normal(VALUES // width, width)
        name = f"kwta/normal/{len(x)}x{width}/k:{k}"
        yield Case(name, benchmark(name), {peer: partial(way, x, k) for peer, way in ways.items()})
