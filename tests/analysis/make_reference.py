"""Writes reference.hpp beside this script: inputs, with scikit-learn's and SciPy's results."""

from pathlib import Path

import numpy as np
import scipy
import sklearn
from numpy.typing import ArrayLike
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

LABELS = [-1, 2, 10]
ROWS = 24
BINS = 15


def constant(name: str, values: ArrayLike) -> str:
    numbers = ", ".join(f"{value:.9g}" for value in np.ravel(values))
    return f"inline const std::vector<double> {name}{{{numbers}}};\n"


def classification_scores(truth: np.ndarray, probabilities: np.ndarray) -> list[float]:
    predicted = np.take(LABELS, probabilities.argmax(axis=1))
    confidence = probabilities.max(axis=1)
    accuracy, mean = calibration_curve(predicted == truth, confidence, n_bins=BINS)
    counts = np.histogram(confidence, BINS, (0, 1))[0]
    return [
        metrics.accuracy_score(truth, predicted),
        metrics.log_loss(truth, probabilities),
        float(np.average(np.abs(accuracy - mean), weights=counts[counts > 0])),
        metrics.roc_auc_score(truth, probabilities, multi_class="ovr"),
    ]


def regression_scores(truth: np.ndarray, predicted: np.ndarray) -> list[float]:
    return [
        metrics.mean_squared_error(truth, predicted) ** 0.5,
        metrics.mean_absolute_error(truth, predicted),
        metrics.r2_score(truth, predicted),
    ]


def main() -> None:
    random = np.random.default_rng(1)
    # Sixteenths are exact as floats, and give ties.
    probabilities = (1 + random.multinomial(13, random.dirichlet([1, 1, 1], ROWS))) / 16
    truth = np.array([random.choice(LABELS, p=row) for row in probabilities])
    predicted = np.take(LABELS, probabilities.argmax(axis=1))
    frequencies = np.tile((truth[:, None] == LABELS).mean(axis=0), (ROWS, 1))
    targets = random.integers(-40, 40, (ROWS, 2)) * [1, 8]
    estimates = targets + random.integers(-20, 20, (ROWS, 2))
    values: dict[str, ArrayLike] = {
        "probabilities": probabilities,
        "truth": truth,
        "predicted": predicted,
        "scores": classification_scores(truth, probabilities),
        "baseline_scores": classification_scores(truth, frequencies),
        "precision": metrics.precision_score(truth, predicted, average=None),
        "recall": metrics.recall_score(truth, predicted, average=None),
        "confusion": metrics.confusion_matrix(truth, predicted),
        "targets": targets,
        "estimates": estimates,
        "errors": regression_scores(targets, estimates),
        "baseline_errors": regression_scores(targets, np.tile(targets.mean(axis=0), (ROWS, 1))),
    }
    # Six groups of five, from coarse values full of ties to distinct ones that lie far apart.
    noise = random.standard_normal((3, 6, 5))
    shift = np.arange(6)[:, None]
    samples = np.round([noise[0], 4 * noise[1] + shift, 1000 * noise[2] + 9000 * shift])
    tests = [stats.kruskal(*sample[:count]) for sample in samples for count in range(2, 7)]
    values |= {
        "samples": samples,
        "kruskal_h": [test.statistic for test in tests],
        "kruskal_p": [test.pvalue for test in tests],
        "kruskal_uneven": stats.kruskal(samples[1][0][:1], samples[1][3][:3], samples[1][5]),
        "kruskal_equal_is_nan": np.isnan(stats.kruskal([1, 1], [1, 1, 1])).astype(int),
        "friedman": [stats.friedmanchisquare(*sample) for sample in samples],
        "tails": stats.chi2.sf([0.001, 300, 1700, 2100], [1, 5, 1601, 2000]),
    }
    Path(__file__).with_name("reference.hpp").write_text(
        f"#pragma once\n\n// Made by make_reference.py with scikit-learn {sklearn.__version__} "
        f"and SciPy {scipy.__version__}, then clang-format.\n\n"
        "#include <vector>\n\nnamespace troupe::test::sklearn {\n\n"
        + "".join(constant(name, value) for name, value in values.items())
        + "\n}  // namespace troupe::test::sklearn\n"
    )


if __name__ == "__main__":
    main()
