"""Times kWTA in PyTorch on a GPU, on the cases of benchmarks/cuda/kwta_benchmark.cpp.

Prints a line of JSON for each case, with the time of the fastest way to write it with torch.topk.
"""

import json
import statistics
import time
from collections.abc import Callable

import torch
from torch import Tensor

MOST_VALUES = 2**26

# Width, k, pattern, and rows where they do not fill MOST_VALUES.
CASES = [
    (10, 7, "normal", 100),
    (10, 7, "normal", None),
    (17, 4, "normal", None),
    (100, 25, "normal", None),
    (256, 32, "normal", None),
    (1024, 768, "normal", None),
    (1100, 110, "normal", None),
    (4096, 64, "normal", None),
    (16384, 1638, "normal", None),
    (32768, 3276, "normal", None),
    (65536, 6553, "normal", None),
    (250000, 25000, "normal", None),
    (1048576, 1024, "normal", None),
    (4194304, 1024, "normal", None),
    (10, 7, "after a ReLU", None),
    (256, 192, "after a ReLU", None),
    (4096, 3072, "after a ReLU", None),
    (65536, 49152, "after a ReLU", None),
    (256, 32, "rising", None),
    (4096, 64, "rising", None),
    (65536, 6553, "rising", None),
]


def make_rows(rows: int, width: int, pattern: str) -> Tensor:
    if pattern == "rising":
        return (torch.arange(width, device="cuda") - 5.0).repeat(rows, 1)
    x = torch.randn(rows, width, device="cuda")
    return x.relu() if pattern == "after a ReLU" else x


def place_winners(x: Tensor, k: int) -> Tensor:
    values, columns = x.topk(k, 1, sorted=False)
    return torch.zeros_like(x).scatter_(1, columns, values)


def zero_losers(x: Tensor, k: int) -> Tensor:
    losers = x.topk(x.shape[1] - k, 1, largest=False, sorted=False)
    return x.scatter(1, losers.indices, 0.0)


def above_threshold(x: Tensor, k: int) -> Tensor:
    """Not exact, since it keeps every value that ties with the last winner."""
    return x * (x >= x.topk(k, 1, sorted=False).values.amin(1, keepdim=True))


def microseconds(kwta: Callable[[Tensor, int], Tensor], x: Tensor, k: int) -> float:
    """The median over replays of a graph that repeats the call, which hides launching it."""
    repeats = 200 if x.numel() < 100_000 else 2
    kwta(x, k)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(repeats):
            kwta(x, k)
    times = []
    for _ in range(5):
        start = time.perf_counter()
        graph.replay()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times) / repeats * 1e6


def main() -> None:
    torch.manual_seed(0)
    for width, k, pattern, rows in CASES:
        x = make_rows(rows or MOST_VALUES // width, width, pattern)
        best = min(microseconds(way, x, k) for way in (place_winners, zero_losers, above_threshold))
        case = f"{len(x)}x{width} k {k} {pattern}"
        line = {"workload": "kwta", "case": case, "who": "pytorch", "us": round(best, 2)}
        print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
