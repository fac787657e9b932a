"""kWTA out of place on four million values. The peers do less than we do: they let ties win."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import torch
from jax import Array

from workload import Case, Floats, Run

VALUES = 2**22
WIDTH_AND_K = [(10, 7), (256, 32), (1024, 768), (4096, 64), (65_536, 6553)]


def in_numpy(x: Floats, k: int) -> Run:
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

    return lambda: list(pool.map(work, range(threads)))


def in_torch(values: Floats, k: int) -> Run:
    x = torch.from_numpy(values)
    return lambda: x * (x >= x.topk(k, sorted=False).values.amin(dim=1, keepdim=True))


def jax_kwta(x: Array, k: int) -> Array:
    if x.shape[1] <= 16:  # Comparing all pairs is faster than top_k here.
        return x * ((x[:, None, :] > x[:, :, None]).sum(axis=2) < k)
    return x * (x >= jax.lax.top_k(x, k)[0].min(axis=1, keepdims=True))


def in_jax(values: Floats, k: int) -> Run:
    x, compiled = jnp.asarray(values), jax.jit(partial(jax_kwta, k=k))
    return lambda: compiled(x).block_until_ready()


def cases() -> Iterator[Case]:
    ways = {"NumPy partition": in_numpy, "PyTorch topk": in_torch, "JAX": in_jax}
    for width, k in WIDTH_AND_K:
        x = np.random.default_rng(0).standard_normal((VALUES // width, width), np.float32)
        peers = {name: partial(way, x, k) for name, way in ways.items()}
        yield Case(f"kwta/normal/{len(x)}x{width}/k:{k}", peers)
