"""Training in PyTorch, at its fastest."""

import ctypes
import math
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
import torch
import torch._dynamo  # The optimizers would import it in their first call.
from torch import Tensor
from torch.nn import functional

from data import Data, Floats
from network import ADAMW_DECAY, BETA1, BETA2, EPSILON, MOMENTUM, SGD_DECAY, Loss

# glibc would return large tensors' pages after each step, and fault them in again in the next.
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
    mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    mallopt(M_MMAP_MAX, 0)


def has_bfloat16() -> bool:
    """Whether oneDNN has kernels for it on this processor, under any cap."""
    return torch.ops.mkldnn._is_mkldnn_bf16_supported()


class Torch:
    relu = staticmethod(torch.relu)
    random_normal = staticmethod(torch.randn)

    @staticmethod
    def affine(x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        return (torch.addmm if x.ndim == 2 else torch.baddbmm)(bias, x, weights)

    @staticmethod
    def softmax(x: Tensor) -> Tensor:
        return x.softmax(-1)

    @staticmethod
    def kwta(x: Tensor, k: int) -> Tensor:
        return x * (x >= x.detach().topk(k, sorted=False).values.amin(1, keepdim=True))

    @staticmethod
    def cross_entropies(logits: Tensor, labels: Tensor) -> Tensor:
        if logits.ndim == 2:
            return functional.cross_entropy(logits, labels, reduction="none")
        losses = Torch.cross_entropies(logits.flatten(0, 1), labels.repeat(len(logits)))
        return losses.view(len(logits), -1)

    @staticmethod
    def random_bytes(*shape: int) -> Tensor:
        """Eight from each draw, which is far quicker than `bernoulli_`."""
        count = math.prod(shape)
        draws = torch.randint(-(2**63), 2**63 - 1, ((count + 7) // 8,))
        return draws.view(torch.uint8)[:count].view(shape)

    @staticmethod
    def one_of(groups: Tensor) -> Tensor:
        *rows, group, width = groups.shape
        return groups.gather(-2, (Torch.random_bytes(*rows, 1, width) % group).long()).squeeze(-2)


class Training:
    def __init__(
        self,
        loss: Loss,
        start: Sequence[Floats],
        data: Data,
        optimizer: str,
        rate: float,
        bfloat16: bool = False,
    ) -> None:
        self.loss, self.steps = loss, data.steps
        self.x, self.y = torch.from_numpy(data.x), torch.from_numpy(data.y)
        if bfloat16:
            self.loss = torch.autocast("cpu", torch.bfloat16)(loss)
            self.x = self.x.bfloat16()
        self.batches = chain.from_iterable(map(torch.from_numpy, data.epochs()))
        self.values = [torch.from_numpy(array).requires_grad_() for array in start]
        decay = {"sgd": SGD_DECAY, "adam": 0, "adamw": ADAMW_DECAY}[optimizer]
        kind, *settings = (
            (torch.optim.SGD, MOMENTUM)
            if optimizer == "sgd"
            else (torch.optim.AdamW, (BETA1, BETA2), EPSILON)
        )
        self.update = kind(self.values, rate, *settings, weight_decay=decay, fused=True)

    def compiled(self) -> "Training":
        # After an earlier case of another shape, PyTorch would compile slower code for any shape.
        torch.compiler.reset()
        self.loss = torch.compile(self.loss)
        return self

    def step(self) -> None:
        rows = next(self.batches)
        self.update.zero_grad()
        self.loss(Torch, self.values, self.x.index_select(0, rows), self.y[rows]).backward()
        self.update.step()

    def epoch(self) -> None:
        for _ in range(self.steps):
            self.step()

    def parameters(self) -> list[Floats]:
        return [np.array(value.detach().numpy()) for value in self.values]

    @staticmethod
    def apply(function: Callable[..., Tensor], parameters: Sequence[Floats], x: Floats) -> Floats:
        return function(Torch, list(map(torch.from_numpy, parameters)), torch.from_numpy(x)).numpy()
