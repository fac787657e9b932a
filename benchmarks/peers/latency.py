"""One row through a small network, beside the same network on Eigen's fixed-size types."""

import subprocess
from collections.abc import Iterator
from functools import partial

from workload import Case, benchmark


def cases() -> Iterator[Case]:
    command = ["troupe_benchmarks", "--benchmark_list_tests", "--benchmark_filter=^latency/"]
    for listed in subprocess.check_output(command, text=True).split():
        _, network, way, *_ = listed.split("/")
        if way != "eigen":
            name = f"latency/{network}/{way}"
            baseline = partial(benchmark, f"latency/{network}/eigen")
            yield Case(name, benchmark(name), {"fixed-size Eigen": baseline})
