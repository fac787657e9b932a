"""What a case is, and how each side of it is timed."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

LEAST_SECONDS = 0.1
# The benchmarks as a header-only program for this processor.
NATIVE = "troupe_native_benchmarks"
SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}


class Time(NamedTuple):
    seconds: float
    start_up: float = 0
    """What a fresh Python process takes besides: to start, to import and to exit."""


Timer = Callable[[], Time]
Peers = Mapping[str, Callable[[], Timer]]
"""Each prepares a timer, after ours has run once."""


@dataclass(frozen=True)
class Case:
    """A piece of our work, and the same in other libraries."""

    name: str
    ours: Timer
    peers: Peers
    ours_in_bfloat16: Timer | None = None
    peers_in_bfloat16: Peers = field(default_factory=dict)

    @property
    def one_core(self) -> bool:
        return "threads:1" in self.name.split("/")


def benchmark(name: str, program: str = "troupe_benchmarks") -> Timer:
    """Times an iteration of one of our benchmarks."""

    def measure() -> Time:
        command = [
            program,
            f"--benchmark_filter=^{name}(/[a-z]+_time.*)?$",
            f"--benchmark_min_time={LEAST_SECONDS}",
            "--benchmark_format=json",
        ]
        output = subprocess.check_output(command, text=True)
        for run in json.loads(output)["benchmarks"] if output else []:
            return Time(run["real_time"] * SECONDS_IN[run["time_unit"]])
        raise SystemExit(f"{program} gave no time for {name}:\n{output}")

    return measure


def seconds_of(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def repeated(run: Callable[[], object], steps: int = 1) -> Timer:
    """Times one of the steps of `run`, which must return only when its work is done."""

    def measure() -> Time:
        times = [seconds_of(run)]
        while sum(times) < LEAST_SECONDS:
            times.append(seconds_of(run))
        return Time(statistics.median(times) / steps)

    return measure


def warmed(run: Callable[[], object], steps: int = 1) -> Timer:
    """The same, after one run that compiles and fills the caches."""
    run()
    return repeated(run, steps)
