"""Reading a 200 MB CSV file, which our benchmark writes before the peers run."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas
import polars

from workload import Case, benchmark, warmed


def cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        path = os.environ["TROUPE_BENCHMARK_CSV"] = str(Path(folder) / "table.csv")
        for peer, read in [("pandas", pandas.read_csv), ("Polars", polars.read_csv)]:
            prepare = partial(warmed, partial(read, path))
            yield Case(f"table/{peer.lower()}", benchmark("read_csv"), {peer: prepare})
