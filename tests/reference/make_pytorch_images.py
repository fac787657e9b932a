"""Writes pytorch_images.txt: outputs and gradients of image layers, from PyTorch in float64.

As in make_pytorch_steps.py, both sides draw the same inputs, weights and masks:

    python tests/reference/make_pytorch_images.py
"""

import math
from collections.abc import Callable
from pathlib import Path

import torch
from make_pytorch_steps import SEED, Stream
from torch import Tensor
from torch.nn import functional

MEMBERS, ROWS, SAMPLED = 2, 3, 8


class Run:
    """Takes a batch through layers, in training and as the folded model would.

    Both hold rows x channels x height x width for each member.
    """

    def __init__(self, height: int, width: int, channels: int, xavier: bool = False) -> None:
        self.streams, self.xavier = Stream(SEED).fork(0).fork(0).forks(), xavier
        self.parameters: list[Tensor] = []
        x = Stream(1).uniform(1, ROWS, height * width * channels)
        x = x.view(ROWS, height, width, channels).permute(0, 3, 1, 2)
        self.training, self.folded = [x] * MEMBERS, [x] * MEMBERS

    def each(self, function: Callable[[Tensor], Tensor]) -> "Run":
        self.training = [function(x) for x in self.training]
        self.folded = [function(x) for x in self.folded]
        return self

    def standardise(self) -> "Run":
        return self.each(lambda x: functional.layer_norm(x, x.shape[1:], eps=1e-8))

    def relu(self) -> "Run":
        return self.each(torch.relu)

    def pool(self, size: int, stride: int, padding: int = 0, overhang: bool = False) -> "Run":
        return self.each(lambda x: functional.max_pool2d(x, size, stride, padding, 1, overhang))

    def mean(self) -> "Run":
        return self.each(lambda x: x.mean((2, 3), keepdim=True))

    def augment(self, shift: int) -> "Run":
        stream = next(self.streams).fork(0)
        draws = torch.cat([stream.uniform(1, ROWS, 1, draw)[0] for draw in range(3)], 1)
        crops = []
        for image, (down, right, flip) in zip(self.training[0], draws.tolist(), strict=True):
            top, left = int(down * (2 * shift + 1)), int(right * (2 * shift + 1))
            padded = functional.pad(image.flip(2) if flip < 0.5 else image, [shift] * 4)
            crops.append(padded[:, top : top + image.shape[1], left : left + image.shape[2]])
        self.training = [torch.stack(crops)] * MEMBERS
        return self

    def linear(self, inputs: int, fan_out: int, nodes: int, xavier: bool) -> list[Tensor]:
        ranges = (math.sqrt(6 / (inputs + fan_out)), 0) if xavier else (inputs**-0.5,) * 2
        for rows, limit in zip((inputs, 1), ranges, strict=True):
            uniform = next(self.streams).uniform(MEMBERS, rows, nodes)
            self.parameters.append((limit * (2 * uniform - 1)).requires_grad_())
        return self.parameters[-2:]

    def conv(self, channels: int, size: int, stride: int, padding: int, group: int = 1) -> "Run":
        """With a group, it is bagged by probably out."""
        depth = self.training[0].shape[1]
        weights, bias = self.linear(size**2 * depth, size**2 * channels, group * channels, True)
        masks = next(self.streams).fork(0)

        def nodes(x: Tensor, member: int) -> Tensor:
            kernel = weights[member].view(size, size, depth, -1).permute(3, 2, 0, 1)
            values = functional.conv2d(x, kernel, bias[member, 0], stride, padding)
            return values.unflatten(1, (group, channels))

        def sampled(values: Tensor, member: int) -> Tensor:
            area = values.shape[3:]
            draws = [masks.uniform(MEMBERS, ROWS, area.numel() * channels, j) for j in range(group)]
            keep = torch.stack(draws, 2)[member].view(ROWS, group, *area, channels) < 0.5
            return (values.relu() * keep.permute(0, 1, 4, 2, 3)).sum(1)

        for m in range(MEMBERS):
            training, folded = nodes(self.training[m], m), nodes(self.folded[m], m)
            self.training[m] = sampled(training, m) if group > 1 else training[:, 0]
            self.folded[m] = (0.5 * folded.sum(1)).relu() if group > 1 else folded[:, 0]
        return self

    def paper(self, width: float, group: int) -> "Run":
        def conv(channels: int, size: int, padding: int) -> None:
            self.conv(round(width * channels), size, 1, padding, group).relu()

        for channels in (64, 128):
            conv(channels, 3, 1)
            conv(channels, 3, 1)
            self.each(lambda x: functional.pad(x, [0, 1, 0, 1], value=-math.inf)).pool(3, 2)
        conv(192, 3, 0)
        conv(192, 1, 0)
        return self.mean()

    def results(self) -> dict[str, Tensor]:
        """Adds the output layer. Each row is of a class of its own."""
        self.each(lambda x: x.permute(0, 2, 3, 1).flatten(1))
        weights, bias = self.linear(self.training[0].shape[1], ROWS, ROWS, self.xavier)
        logits = torch.stack(self.training) @ weights + bias
        loss = torch.stack([functional.cross_entropy(f, torch.arange(ROWS)) for f in logits]).sum()
        gradients = torch.autograd.grad(loss, self.parameters)
        return {
            "loss": loss,
            "outputs": torch.stack(self.folded) @ weights + bias,
            "gradients": torch.cat([digest(gradient.flatten()) for gradient in gradients]),
        }


def digest(values: Tensor) -> Tensor:
    """The logarithm of the norm and, in units of it, a few values and a random sum of them all."""
    count, unit = len(values), values / values.norm()
    mix = unit @ (2 * Stream(2).uniform(1, 1, count).flatten() - 1)
    some = unit[torch.arange(SAMPLED) * (count - 1) // (SAMPLED - 1)]
    return torch.cat([torch.stack([values.norm().log(), mix]), some])


def cases() -> dict[str, Run]:
    return {
        "odd": Run(7, 5, 3).conv(5, 3, 1, 1).relu().conv(17, 5, 1, 2),
        "strides": Run(11, 14, 1).conv(7, 4, 3, 1).relu().conv(3, 2, 2, 0),
        "skips": Run(9, 10, 2).conv(3, 1, 1, 0).conv(4, 2, 3, 0),
        "padding": Run(3, 4, 7).conv(3, 3, 2, 4).conv(2, 1, 1, 2).relu().mean(),
        "pools": Run(13, 10, 3).conv(9, 3, 1, 1).pool(3, 2, 1).pool(2, 2),
        "overhang": Run(9, 8, 1).conv(3, 3, 1, 1).pool(2, 2, 1, True).pool(3, 3, 0, True),
        "grey": Run(28, 28, 1, xavier=True).paper(0.1, 1),
        "paper": Run(32, 32, 3, xavier=True).standardise().augment(4).paper(0.25, 2),
    }


def main() -> None:
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    with Path(__file__).with_name("pytorch_images.txt").open("w") as file:
        print(f"# Written by make_pytorch_images.py with PyTorch {torch.__version__}.", file=file)
        for name, run in cases().items():
            for part, values in run.results().items():
                numbers = (f"{value:.7g}" for value in values.flatten().tolist())
                print(f"{name}.{part}", *numbers, file=file)


if __name__ == "__main__":
    main()
