"""Writes the images that GPU steps are timed on, as NPY files, and prints which they are.

Usage: gpu_images.py FASHION_MNIST_FOLDER OUTPUT_FOLDER
"""

import gzip
import sys
from pathlib import Path

import numpy as np

ROWS, PIXELS, CLASSES = 60_000, 784, 10


def main(source: Path, output: Path) -> None:
    if source.is_dir():
        print("Fashion-MNIST")
        images, labels = (
            np.frombuffer(gzip.decompress((source / name).read_bytes()), np.uint8)[-size:]
            for name, size in [
                ("train-images-idx3-ubyte.gz", ROWS * PIXELS),
                ("train-labels-idx1-ubyte.gz", ROWS),
            ]
        )
    else:
        print("synthetic images")
        random = np.random.default_rng(0)
        images = random.integers(-255, 256, ROWS * PIXELS, np.int16).clip(0).astype(np.uint8)
        labels = random.integers(0, CLASSES, ROWS, np.uint8)
    output.mkdir(parents=True, exist_ok=True)
    np.save(output / "train-images.npy", images.reshape(ROWS, PIXELS))
    np.save(output / "train-labels.npy", labels)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
