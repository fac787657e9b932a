"""Turns the GPU benchmarks' lines of JSON, from standard input, into one Markdown table."""

import json
import math
import sys


def row(workload: str, case: str, times: dict[str, float]) -> str:
    ours, peer, copy = times["troupe"], times.get("pytorch"), times.get("copy")
    cells = [
        workload,
        case,
        f"{ours:,.1f}",
        f"{peer:,.1f}" if peer else "",
        f"{peer / ours:.2f}x" if peer else "",
        f"{copy / ours:.0%}" if copy else "",
        *(f"{times[who]:,.1f}" if who in times else "" for who in ("only cuBLAS", "no cuBLAS")),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    cases: dict[tuple[str, str], dict[str, float]] = {}
    for line in map(json.loads, sys.stdin):
        times = cases.setdefault((line["workload"], line["case"]), {})
        times[line["who"]] = min(line["us"], times.get(line["who"], math.inf))
    print("| workload | case | troupe, µs | PyTorch, µs | speed-up | of copy speed ", end="")
    print("| only cuBLAS, µs | no cuBLAS, µs |\n" + "|---" * 8 + "|")
    for (workload, case), times in cases.items():
        print(row(workload, case, times))


if __name__ == "__main__":
    main()
