"""Times our work and the same in other libraries, and prints tables, worst ratio first."""

import argparse
import importlib
import json
import math
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from workload import Case, Time, Timer

# Each workload's module and function. They are imported when needed, since the peers take seconds.
WORKLOADS = {
    "ensemble": "steps.ensemble",
    "tabular": "steps.tabular",
    "bagging": "steps.bagging",
    "shapes": "steps.shapes",
    "variants": "steps.variants",
    "products": "steps.products",
    "cnn": "cnn.cases",
    "kwta": "kwta.cases",
    "latency": "own_peers.latency",
    "compiled": "own_peers.compiled",
    "predict": "predict.cases",
    "table": "table.cases",
    "command": "command.cases",
}
# What holds each side to an instruction set.
CAPS = {
    "avx2": {
        "TROUPE_ISA": "avx2",
        "ATEN_CPU_CAPABILITY": "avx2",
        "TORCHINDUCTOR_CPP_MARCH": "x86-64-v3",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
        # The first binds only the code that XLA generates. YNNPACK, which has its products, would
        # still use AVX-512, so the second leaves them to Eigen with oneDNN's kernel.
        "XLA_FLAGS": "--xla_cpu_max_isa=AVX2 --xla_cpu_experimental_ynn_fusion_type=",
    }
}
# These have ONNX Runtime or Polars as a peer, or are built for this processor.
WITHOUT_CAP = {"latency", "compiled", "predict", "table", "command"}
# A case stops after the few rounds if more would take long, or if it is not close.
FEW_ROUNDS, MANY_ROUNDS = 3, 5
LONG_SECONDS, CLOSE_RATIO = 4, 2.5
# A peer this much slower than another is left out of the next round.
CLEARLY_SLOWER = 1.3
# Compiling takes PyTorch many seconds. It is left out where it would have to gain more than this.
COMPILING_GAINS = 3
BFLOAT16 = "bfloat16 "


class Row(NamedTuple):
    """Both sides in float32; then for training, we in bfloat16 and the peers in either."""

    ratio: float
    case: str
    seconds: float
    peer: str
    peer_seconds: float
    peer_start_up: float
    bfloat16_seconds: float | None
    fastest_peer: str
    fastest_peer_seconds: float


def measure(case: Case) -> Row:
    timers: dict[str, Timer] = {"troupe": case.ours}
    peers = {**case.peers, **{BFLOAT16 + who: way for who, way in case.peers_in_bfloat16.items()}}
    # Each of ours, and the peers that it is held against.
    rivals = {"troupe": list(case.peers)}
    if case.ours_in_bfloat16:
        timers[BFLOAT16 + "troupe"] = case.ours_in_bfloat16
        rivals[BFLOAT16 + "troupe"] = list(peers)
    times: dict[str, list[Time]] = {}

    def take(who: str) -> None:
        times.setdefault(who, []).append(timers[who]())

    def median(who: str) -> float:
        return statistics.median(one.seconds for one in times[who]) if who in times else math.inf

    def within(factor: float, peer: str) -> bool:
        """Of the fastest, in either contest."""
        contests = (group for group in rivals.values() if peer in group)
        return any(median(peer) < factor * min(map(median, group)) for group in contests)

    start = time.perf_counter()
    for ours in rivals:
        take(ours)  # It writes the models and files that some peers read.
    for peer, prepare in peers.items():
        eager = peer.removesuffix(" compiled")
        if eager not in times or within(COMPILING_GAINS, eager):
            timers[peer] = prepare()
            take(peer)
    # A shared machine's speed drifts from one second to the next, so the sides take turns.
    for done in range(1, MANY_ROUNDS):
        ratio = min(min(map(median, group)) / median(ours) for ours, group in rivals.items())
        long = time.perf_counter() - start > LONG_SECONDS
        if done >= FEW_ROUNDS and (long or ratio > CLOSE_RATIO):
            break
        for who in [*rivals, *(peer for peer in peers if within(CLEARLY_SLOWER, peer))]:
            take(who)
    each = ", ".join(f"{who} {duration(median(who))}" for who in times)
    print(f"{case.name}: {each} ({time.perf_counter() - start:.1f} s)", file=sys.stderr)
    peer, fastest = min(case.peers, key=median), min(peers, key=median)
    return Row(
        ratio=median(peer) / median("troupe"),
        case=case.name,
        seconds=median("troupe"),
        peer=peer,
        peer_seconds=median(peer),
        peer_start_up=statistics.median(one.start_up for one in times[peer]),
        bfloat16_seconds=median(BFLOAT16 + "troupe") if case.ours_in_bfloat16 else None,
        fastest_peer=fastest,
        fastest_peer_seconds=median(fastest),
    )


def cases_named(start: str) -> Iterator[Case]:
    module, function = WORKLOADS[start.split("/")[0]].split(".")
    cases = getattr(importlib.import_module(module), function)()
    return (case for case in cases if case.name.startswith(start))


def measure_on_one_core(start: str) -> list[Row]:
    """In a fresh process, since the peers size their pools when they are imported."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    return [measure(case) for case in cases_named(start) if case.one_core]


def measure_all(start: str) -> list[Row]:
    found = [None if case.one_core else measure(case) for case in cases_named(start)]
    if not found:
        sys.exit(f"no case's name starts with {start}")
    rows = [row for row in found if row]
    if None in found:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            rows += pool.submit(measure_on_one_core, start).result()
    return rows


def duration(seconds: float) -> str:
    for unit, size in [("µs", 1e-6), ("ms", 1e-3)]:
        if seconds < 999.5 * size:
            return f"{seconds / size:#.3g}".rstrip(".") + f" {unit}"
    return f"{seconds:.2f} s"


def contest(seconds: float, peer: str, peer_seconds: float) -> str:
    return (
        f"{duration(seconds)} | {peer} | {duration(peer_seconds)} | {peer_seconds / seconds:.2f}x"
    )


def print_tables(rows: list[Row]) -> None:
    training = [
        "| case | float32 | fastest float32 peer | its time | ratio "
        "| bfloat16 | fastest peer | its time | ratio |",
        "|---|--:|---|--:|--:|--:|---|--:|--:|",
    ]
    others = [
        "| case | troupe | fastest peer | its time | ratio | with Python's start-up |",
        "|---|--:|---|--:|--:|--:|",
    ]
    for row in rows:
        first = (
            f"| {row.case.replace('/', ' ')} | {contest(row.seconds, row.peer, row.peer_seconds)}"
        )
        if row.bfloat16_seconds:
            second = contest(row.bfloat16_seconds, row.fastest_peer, row.fastest_peer_seconds)
            training.append(f"{first} | {second} |")
        else:
            whole = row.peer_seconds + row.peer_start_up
            started = f"{duration(whole)}, {whole / row.seconds:.2f}x" if row.peer_start_up else ""
            others.append(f"{first} | {started} |")
    print("\n\n".join("\n".join(table) for table in (training, others) if len(table) > 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of troupe and troupe_benchmarks")
    parser.add_argument(
        "name",
        nargs="*",
        help=f"a workload ({', '.join(WORKLOADS)}) or the start of a case's name; by default all",
    )
    parser.add_argument("--json", type=Path, help="also writes the results here, in seconds")
    parser.add_argument("--isa", choices=CAPS, help="holds both sides to this instruction set")
    arguments = parser.parse_intermixed_args()
    workloads = [name for name in WORKLOADS if not (arguments.isa and name in WITHOUT_CAP)]
    for name in arguments.name:
        if name.split("/")[0] not in workloads:
            capped = "with --isa " if arguments.isa else ""
            parser.error(f"the workload is {name}; expected {capped}one of {', '.join(workloads)}")
    os.environ.update(CAPS.get(arguments.isa, {}))  # The peers read these when they are imported.
    os.environ["PATH"] = os.pathsep.join([str(arguments.programs.resolve()), os.environ["PATH"]])
    rows = sorted(row for name in arguments.name or workloads for row in measure_all(name))
    print_tables(rows)
    if arguments.json:
        arguments.json.write_text(json.dumps([row._asdict() for row in rows], indent=1) + "\n")


if __name__ == "__main__":
    main()
