"""Whole jobs through the command, beside job.py. Each side is a fresh process."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars

from data import FASHION_MNIST, normal
from workload import Case, Time, Timer, repeated

HERE = Path(__file__).parent
PAPER = "kwta-paper"


class Source(NamedTuple):
    name: str
    path: Path
    labels: tuple[str, str] | tuple[()]
    """The option that says where the labels are."""
    epochs: int


def run(*command: object) -> str:
    """Returns standard error. Standard output goes to a file, as a user's would."""
    with tempfile.TemporaryFile() as out:
        done = subprocess.run(list(map(str, command)), stdout=out, stderr=subprocess.PIPE)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(done.args)} failed:\n{done.stderr.decode()}")
    return done.stderr.decode()


def script(*arguments: object) -> Timer:
    def measure() -> Time:
        start = time.perf_counter()
        seconds = float(run(sys.executable, HERE / "job.py", *arguments).split()[-1])
        return Time(seconds, start_up=time.perf_counter() - start - seconds)

    return measure


def write_table(path: Path) -> None:
    """35 MB: 200,000 rows of 20 numbers with gaps, 5 words and one of 4 classes."""
    x = normal(200_000, 26)
    columns = {f"x{c}": np.where(x[:, c] > 2.5, np.nan, x[:, c].round(4)) for c in range(20)}
    table = polars.DataFrame(columns).fill_nan(None)
    codes = {f"w{c}": np.abs(3 * x[:, c]).astype(int) for c in range(20, 25)}
    codes["class"] = 2 * (x[:, 0] * x[:, 1] > 0) + (x[:, 2] + x[:, 25] > 0)
    words = polars.DataFrame(codes).select(("kind" + polars.all().cast(polars.String)).name.keep())
    table.hstack(words).write_csv(path)


def write_array(path: Path, labels: Path) -> None:
    """102 MB: 100,000 rows of 256 floats, in 10 classes."""
    x = normal(100_000, 256)
    np.save(path, x)
    np.save(labels, x[:, :10].argmax(1))


def training(source: Source, folder: Path) -> Case:
    options = ("--recipe", PAPER, "--epochs", source.epochs, "--out", folder / "trained")
    labels = source.labels[1] if source.labels else ""
    peers = {
        peer: partial(script, "train", source.path, module, labels, source.epochs, folder / peer)
        for peer, module in [("JAX", "in_jax"), ("PyTorch", "in_torch")]
    }
    ours = repeated(partial(run, "troupe", "train", source.path, *source.labels, *options))
    return Case(f"command/train/{source.name}", ours, peers)


@cache
def make_model(source: Source, recipe: str, model: Path) -> None:
    options = ("--recipe", recipe, "--epochs", 1, "--out", model)
    run("troupe", "train", source.path, *source.labels, *options)
    run("troupe", "export", model, "--onnx", f"{model}.onnx")


def using_model(job: str, source: Source, folder: Path, recipe: str = PAPER) -> Case:
    model = folder / f"{source.name}-{recipe}"
    timer = repeated(partial(run, "troupe", job, model, source.path))

    def ours() -> Time:
        make_model(source, recipe, model)
        return timer()

    target = ["class"] if job == "evaluate" else []
    peers = {"ONNX Runtime": partial(script, job, source.path, f"{model}.onnx", *target)}
    name = f"command/{job}/{source.name}" + ("" if recipe == PAPER else f"-{recipe}")
    return Case(name, ours, peers)


def cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wdbc, labels = HERE.parents[1] / "examples/data/wdbc.csv", folder / "labels.npy"
        small = Source("small-table", wdbc, ("--target", "diagnosis"), epochs=20)
        large = Source("large-table", folder / "table.csv", ("--target", "class"), epochs=3)
        array = Source("npy", folder / "array.npy", ("--labels", str(labels)), epochs=3)
        images = Source("idx", FASHION_MNIST, (), epochs=3)
        write_table(large.path)
        write_array(array.path, labels)
        for source in (small, large, array, images):
            yield training(source, folder)
            yield using_model("predict", source, folder)
        yield using_model("predict", large, folder, recipe="auto")
        yield using_model("evaluate", large, folder)
        yield using_model("evaluate", images, folder)
