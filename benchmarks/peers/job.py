"""What the command does, as a Python script: job.py train|predict|evaluate ...

It imports only what the job needs. Its last line on standard error is the seconds since then.
Tables go through Polars, which reads and writes CSV faster than pandas.
"""

import importlib
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data import Data, Floats, read_idx, read_images
from network import USUAL_RATE, Network

Labels = NDArray[Any]


def encode_table(path: Path, target: str) -> tuple[Floats, Labels]:
    """Standardised numbers, with gaps at the mean, and a column for each word."""
    polars = sys.modules["polars"]
    table = polars.read_csv(path)
    numbers = polars.selectors.numeric()
    inputs = table.drop(target).with_columns((numbers - numbers.mean()) / numbers.std())
    words = [name for name, kind in inputs.schema.items() if kind == polars.String]
    inputs = inputs.fill_null(0).to_dummies(words) if words else inputs.fill_null(0)
    classes = table[target].rank("dense").to_numpy().astype(np.int64) - 1
    return inputs.cast(polars.Float32).to_numpy(order="c", writable=True), classes


def read_training(path: Path, labels: str) -> tuple[Floats, Labels]:
    if path.is_dir():
        return read_images(path, "train")
    if path.suffix == ".npy":
        return np.load(path), np.load(labels)
    return encode_table(path, labels)


def train(path: Path, library: str, labels: str, epochs: str, out: str) -> None:
    """The recipe kwta-paper, but for its lower rate on a plateau."""
    x, y = read_training(path, labels)
    held, kept = np.split(np.random.default_rng(0).permutation(len(x)), [len(x) // 10])
    network, data = Network(5, [x.shape[1], 100, y.max() + 1]), Data(x[kept], y[kept], batch=100)
    start, outputs = network.parameters(), network.outputs
    training = sys.modules[library].Training(network.loss, start, data, "sgd", USUAL_RATE["sgd"])

    def accuracy(parameters: list[Floats], rows: Floats, classes: Labels) -> float:
        return (training.apply(outputs, parameters, rows).argmax(1) == classes).mean()

    validation, best = (x[held], y[held]), (0.0, start)
    for _ in range(int(epochs)):
        training.epoch()
        parameters = training.parameters()
        best = max(best, (accuracy(parameters, *validation), parameters), key=lambda pair: pair[0])
    np.savez(out, *best[1])
    print("validation accuracy", best[0])
    if path.is_dir():
        print("test accuracy", accuracy(best[1], *read_images(path, "t10k")))


def run_model(path: Path, model: str) -> tuple[Floats, list[str], Any]:
    """The probabilities from our ONNX export, their labels, and the table if there is one."""
    session = sys.modules["onnxruntime"].InferenceSession(model)
    table = sys.modules["polars"].read_csv(path) if path.suffix == ".csv" else None
    if table is None:
        inputs = {"input": read_idx(path, "t10k-images") if path.is_dir() else np.load(path, "r")}
    else:
        inputs = {column.name: table[column.name].to_numpy() for column in session.get_inputs()}
    types = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(string)": object}
    kinds = {column.name: types[column.type] for column in session.get_inputs()}
    rows = len(next(iter(inputs.values())))
    # Blocks that fit in the cache are quicker than one call for all rows.
    blocks = (
        {name: np.asarray(x[first : first + 2048], kinds[name]) for name, x in inputs.items()}
        for first in range(0, rows, 2048)
    )
    probabilities = np.concatenate([session.run(None, block)[0] for block in blocks])
    names = session.get_modelmeta().custom_metadata_map
    return probabilities, [names[f"label_{c}"] for c in range(probabilities.shape[1])], table


def predict(path: Path, model: str) -> None:
    probabilities, labels, _ = run_model(path, model)
    polars = sys.modules["polars"]
    table = polars.from_numpy(probabilities, [f"probability_{label}" for label in labels])
    best = polars.Series("prediction", labels).gather(probabilities.argmax(1))
    table.insert_column(0, best).write_csv(sys.stdout)


def area_under_curve(scores: Floats, positive: Labels) -> float:
    count, ranks = positive.sum(), np.flatnonzero(positive[scores.argsort()])
    return (ranks.sum() - count * (count - 1) / 2) / (count * (len(scores) - count))


def evaluate(path: Path, model: str, target: str) -> None:
    """Less than we do: no calibration error, and no scores for each member."""
    probabilities, labels, table = run_model(path, model)
    count = len(labels)
    if table is None:
        truth = read_idx(path, "t10k-labels").astype(np.int64)
    else:
        truth = table[target].replace_strict(labels, range(count)).to_numpy()
    confusion = np.bincount(count * truth + probabilities.argmax(1), minlength=count**2)
    confusion = confusion.reshape(count, count)
    scores = {
        "accuracy": confusion.trace() / len(truth),
        "log_loss": -np.log(probabilities[np.arange(len(truth)), truth].clip(1e-7)).mean(),
        "auc": np.mean([area_under_curve(probabilities[:, c], truth == c) for c in range(count)]),
        "precision": confusion.diagonal() / confusion.sum(0).clip(1),
        "recall": confusion.diagonal() / confusion.sum(1),
        "confusion": confusion,
    }
    print(json.dumps({name: score.tolist() for name, score in scores.items()}))


def main(job: str, data: str, *arguments: str) -> None:
    importlib.import_module(arguments[0] if job == "train" else "onnxruntime")
    if job == "predict" or data.endswith(".csv"):
        importlib.import_module("polars")
    start = time.perf_counter()
    globals()[job](Path(data), *arguments)
    print(time.perf_counter() - start, file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
