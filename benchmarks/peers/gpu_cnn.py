"""Times the convolutional network's step in PyTorch, as benchmarks/cuda/cnn_benchmark.cpp does.

Prints a line of JSON for each width, precision and memory layout. Steps are compiled and replayed
from a CUDA graph, with the algorithms that cuDNN measures to be fastest. They are in float32
without TF32, or under autocast in bfloat16.
"""

import json
from functools import partial

import torch
import torch._inductor.config
from torch import Tensor
from torch.nn.functional import conv2d, max_pool2d

from gpu_steps import Training, Workload

BATCH, GROUP, CLASSES, ROWS = 128, 2, 10, 5120
WIDTHS = (1, 0.25)
# Whether in bfloat16, and with channels last. Tensor cores want them last.
WAYS = [(False, True), (False, False), (True, True)]
# The channels, size and padding of each convolution, and whether a pool follows.
LAYERS = [
    (64, 3, 1, False),
    (64, 3, 1, True),
    (128, 3, 1, False),
    (128, 3, 1, True),
    (192, 3, 0, False),
    (192, 1, 0, False),
]


def probably_out(nodes: Tensor, axis: int) -> Tensor:
    """One draw gives a bit for each node of a group."""
    first, second = nodes.relu().chunk(GROUP, axis)
    bits = torch.randint(2**GROUP, first.shape, device=nodes.device, dtype=torch.uint8)
    return first * (bits & 1) + second * (bits >> 1)


def logits(channels_last: bool, parameters: list[Tensor], x: Tensor) -> Tensor:
    x = x.permute(0, 3, 1, 2) if channels_last else x
    for n, (_, _, padding, pools) in enumerate(LAYERS):
        weights, bias = parameters[2 * n : 2 * n + 2]
        if channels_last:
            nodes = conv2d(x, weights.permute(0, 3, 1, 2), bias, padding=padding)
            x = probably_out(nodes.permute(0, 2, 3, 1), 3).permute(0, 3, 1, 2)
        else:
            x = probably_out(conv2d(x, weights, bias, padding=padding), 1)
        x = max_pool2d(x, 3, 2, ceil_mode=True) if pools else x
    return torch.addmm(parameters[-1], x.mean((2, 3)), parameters[-2])


def autocast_logits(channels_last: bool, parameters: list[Tensor], x: Tensor) -> Tensor:
    with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):  # A graph allows no cache.
        return logits(channels_last, parameters, x).float()


def workload(width: float, bfloat16: bool, channels_last: bool) -> Workload:
    shapes: list[tuple[int, ...]] = []
    inputs = 3
    for channels, size, _, _ in LAYERS:
        outputs = round(channels * width)
        window = (size, size, inputs) if channels_last else (inputs, size, size)
        shapes += [(GROUP * outputs, *window), (GROUP * outputs,)]
        inputs = outputs
    return Workload(
        "cnn",
        f"width {width}, group {GROUP}, batch {BATCH}" + (", bfloat16" if bfloat16 else ""),
        batch=BATCH,
        adam=True,
        shapes=[*shapes, (inputs, CLASSES), (CLASSES,)],
        logits=partial(autocast_logits if bfloat16 else logits, channels_last),
    )


def main() -> None:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("highest")
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    # Else the compiler makes both ways channels last.
    torch._inductor.config.layout_optimization = False
    labels = torch.randint(CLASSES, (ROWS,), device="cuda")
    for width in WIDTHS:
        for bfloat16, channels_last in WAYS:
            way = "channels last" if channels_last else "channels first"
            image = (32, 32, 3) if channels_last else (3, 32, 32)
            torch.compiler.reset()
            pixels = torch.randint(256, (ROWS, *image), device="cuda", dtype=torch.uint8)
            case = workload(width, bfloat16, channels_last)
            training = Training(case, pixels, labels)
            time = training.microseconds(training.with_fused_optimizer(compiled=True))
            line = {"workload": case.name, "case": case.case, "who": "pytorch", "way": way}
            print(json.dumps({**line, "us": round(time, 2)}), flush=True)


if __name__ == "__main__":
    main()
