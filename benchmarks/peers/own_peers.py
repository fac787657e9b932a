"""The workloads whose peer is one of our own benchmarks."""

import subprocess
from collections.abc import Iterator
from functools import partial

from workload import NATIVE, Case, benchmark


def listed(pattern: str) -> list[str]:
    command = ["troupe_benchmarks", "--benchmark_list_tests", f"--benchmark_filter={pattern}"]
    names = subprocess.check_output(command, text=True).split()
    return [name.removesuffix("/real_time") for name in names]


def latency() -> Iterator[Case]:
    """One row through a small network, beside the same on Eigen's fixed-size types."""
    for baseline in listed("^latency/.*/eigen"):
        peers = {"fixed-size Eigen": partial(benchmark, baseline, NATIVE)}
        network = baseline.removesuffix("/eigen")
        for way in ["header", "workspace", "plain"]:
            yield Case(f"{network}/{way}", benchmark(f"{network}/{way}", NATIVE), peers)


def compiled() -> Iterator[Case]:
    """troupe::compiled with no -march, beside the headers with -march=native."""
    steps = "ensemble/fashion|tabular|bagging|cnn/0.25|variants/(7x75|9x14)"
    others = "kwta/normal/1024x4096|predict/kwta|latency/(30|200)-.*/workspace"
    for name in listed(f"^({steps}|{others})"):
        peers = {"native build": partial(benchmark, name, NATIVE)}
        yield Case(f"compiled/{name}", benchmark(name), peers)
