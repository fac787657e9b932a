"""Writes the small MATLAB files of image_files_test.cpp, in SVHN's layout:

python tests/io/make_svhn_files.py
"""

from pathlib import Path

import numpy as np
from scipy.io import savemat


def main() -> None:
    folder = Path(__file__).with_name("svhn")
    folder.mkdir(exist_ok=True)
    # Each value is its place among images that are stored row by row, channels last.
    images = np.arange(4 * 2 * 5 * 3, dtype=np.uint8).reshape(4, 2, 5, 3).transpose(1, 2, 3, 0)
    labels = np.array([[1], [10], [9], [10]])
    train = {"X": images, "y": labels.astype(np.float64)}
    savemat(folder / "train_32x32.mat", train, do_compression=True)
    savemat(folder / "test_32x32.mat", {"y": labels.astype(np.uint8), "X": images})
    savemat(folder / "one_image.mat", {"X": images[..., 0], "y": labels[:1]})
    savemat(folder / "few_labels.mat", {"X": images, "y": labels[:3]})
    savemat(folder / "no_labels.mat", {"X": images})
    savemat(folder / "floats.mat", {"X": images / 255, "y": labels}, do_compression=True)


if __name__ == "__main__":
    main()
