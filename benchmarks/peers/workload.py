"""What a workload is, and how its peers are timed."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Run = Callable[[], object]

LEAST_SECONDS = 0.25


@dataclass(frozen=True)
class Case:
    """One of our benchmarks, and the same work in other libraries."""

    name: str
    """The name in Google Benchmark."""
    peers: Mapping[str, Callable[[], Run]]
    """Each prepares a run, which returns only when its work is done."""
    steps: int = 1
    """How many of our benchmark's iterations one run does."""

    def timer(self, peer: str) -> Callable[[], float]:
        """Times a step each time it is called. One run first compiles and warms the caches."""
        run = self.peers[peer]()
        run()

        def seconds() -> float:
            times: list[float] = []
            while sum(times) < LEAST_SECONDS:
                start = time.perf_counter()
                run()
                times.append(time.perf_counter() - start)
            return statistics.median(times) / self.steps

        return seconds
