"""Times training steps in PyTorch on a GPU, as benchmarks/cuda/steps_benchmark.cpp does troupe's.

Usage: gpu_steps.py FOLDER, as gpu_images.py writes it. Prints a line of JSON for each way to write
the step. All use stacked members, float32 without TF32, and a CUDA graph of many steps.
"""

import json
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.synchronize import Barrier, Lock
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

STEPS_IN_A_GRAPH = 20
SGD_RATE, MOMENTUM, DECAY = 0.05, 0.9, 1e-5
ADAM_RATE, BETA1, BETA2, EPSILON = 1e-3, 0.9, 0.999, 1e-8

# Trains on the rows with these numbers, and returns their loss.
Step = Callable[[Tensor], Tensor]


def ensemble_logits(parameters: list[Tensor], x: Tensor) -> Tensor:
    w1, b1, w2, b2, mix, offset = parameters
    hidden = torch.addmm(b1, x, w1).relu().unflatten(1, w2.shape[:2]).transpose(0, 1)
    logits = torch.addmm(offset, torch.baddbmm(b2, hidden, w2).transpose(0, 1).flatten(1), mix)
    # Unlike topk, counting the larger values fuses with the loss.
    return logits * ((logits[:, None, :] > logits[:, :, None]).sum(2) < 7)


def bagging_logits(parameters: list[Tensor], x: Tensor) -> Tensor:
    w1, b1, w2, b2, w3, b3 = parameters
    picks = torch.randint(4, (2, len(x), 1, 128), device=x.device)
    masks = picks == torch.arange(4, device=x.device)[:, None]
    for weights, bias, mask in [(w1, b1, masks[0]), (w2, b2, masks[1])]:
        x = (torch.addmm(bias, x, weights).view_as(mask) * mask).sum(1).relu()
    return torch.addmm(b3, x, w3)


@dataclass(frozen=True)
class Workload:
    name: str
    case: str
    batch: int
    adam: bool
    shapes: list[tuple[int, ...]]
    logits: Callable[[list[Tensor], Tensor], Tensor]


WORKLOADS = [
    Workload(
        "ensemble",
        "5 x 784-100-10, batch 100",
        batch=100,
        adam=False,
        shapes=[(784, 500), (500,), (5, 100, 10), (5, 1, 10), (50, 10), (10,)],
        logits=ensemble_logits,
    ),
    Workload(
        "bagging",
        "784-128-128-10, group 4, batch 128",
        batch=128,
        adam=True,
        shapes=[(784, 512), (512,), (128, 512), (512,), (128, 10), (10,)],
        logits=bagging_logits,
    ),
]


@dataclass(frozen=True)
class Training:
    workload: Workload
    pixels: Tensor
    labels: Tensor

    def parameters(self) -> list[Tensor]:
        device = self.pixels.device
        return [torch.randn(shape, device=device) / 20 for shape in self.workload.shapes]

    def loss(self, parameters: list[Tensor], rows: Tensor) -> Tensor:
        logits = self.workload.logits(parameters, self.pixels[rows] / 255)
        return cross_entropy(logits, self.labels[rows])

    def with_fused_optimizer(self, compiled: bool) -> Step:
        parameters = [each.requires_grad_() for each in self.parameters()]
        optimizer = (
            torch.optim.Adam(parameters, ADAM_RATE, fused=True, capturable=self.pixels.is_cuda)
            if self.workload.adam
            else torch.optim.SGD(parameters, SGD_RATE, MOMENTUM, weight_decay=DECAY, fused=True)
        )
        loss_of = torch.compile(self.loss, fullgraph=True) if compiled else self.loss

        def step(rows: Tensor) -> Tensor:
            optimizer.zero_grad()
            loss = loss_of(parameters, rows)
            loss.backward()
            optimizer.step()
            return loss.detach()

        return step

    def compiled_whole(self) -> Step:
        """The optimizer as plain arithmetic, so that the compiler sees all of the step."""
        parameters = self.parameters()
        means = [torch.zeros_like(each) for each in parameters]
        squares = [torch.zeros_like(each) for each in parameters]
        count = torch.zeros((), device=self.pixels.device)

        def step(rows: Tensor) -> Tensor:
            gradients, loss = torch.func.grad_and_value(self.loss)(parameters, rows)
            if self.workload.adam:
                count.add_(1)
                torch._foreach_lerp_(means, gradients, 1 - BETA1)
                torch._foreach_lerp_(squares, torch._foreach_mul(gradients, gradients), 1 - BETA2)
                roots = torch._foreach_sqrt(torch._foreach_div(squares, 1 - BETA2**count))
                moves = torch._foreach_div(means, torch._foreach_add(roots, EPSILON))
                moves = torch._foreach_mul(moves, ADAM_RATE / (1 - BETA1**count))
            else:
                torch._foreach_mul_(means, MOMENTUM)
                torch._foreach_add_(means, torch._foreach_add(gradients, parameters, alpha=DECAY))
                moves = torch._foreach_mul(means, SGD_RATE)
            torch._foreach_sub_(parameters, moves)
            return loss

        return torch.compile(step, fullgraph=True, mode="max-autotune-no-cudagraphs")

    def ways(self) -> dict[str, Step]:
        return {
            "eager": self.with_fused_optimizer(compiled=False),
            "compiled": self.with_fused_optimizer(compiled=True),
            "compiled whole and autotuned": self.compiled_whole(),
        }

    def shuffled(self) -> Tensor:
        """An epoch's row numbers, by graph and step."""
        size = STEPS_IN_A_GRAPH * self.workload.batch
        order = torch.randperm(len(self.labels), device="cuda")
        return order[: len(order) // size * size].view(-1, STEPS_IN_A_GRAPH, self.workload.batch)

    def microseconds(self, step: Step) -> float:
        """The median over epochs, by the GPU's clock."""
        epoch = self.shuffled()
        batches = epoch[0].clone()
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for rows in batches:
                step(rows)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            losses = [step(rows) for rows in batches]
        times = []
        for _ in range(7):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            for chunk in self.shuffled():
                batches.copy_(chunk)
                graph.replay()
            end.record()
            end.synchronize()
            times.append(start.elapsed_time(end))
        if not losses[-1].isfinite():
            sys.exit(f"{self.workload.name} diverged in PyTorch")
        return statistics.median(times) * 1e3 / (len(epoch) * STEPS_IN_A_GRAPH)


def time_workload(index: int, folder: Path, compiled: Barrier, gpu: Lock) -> None:
    """Compiling takes minutes, so workloads do it side by side. Then each has the GPU to itself."""
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("highest")
    pixels = torch.from_numpy(np.load(folder / "train-images.npy")).cuda()
    labels = torch.from_numpy(np.load(folder / "train-labels.npy")).long().cuda()
    workload = WORKLOADS[index]
    training = Training(workload, pixels, labels)
    ways = training.ways()
    for step in ways.values():
        step(training.shuffled()[0, 0])
    torch.cuda.synchronize()
    compiled.wait()
    with gpu:
        for way, step in ways.items():
            line = {"workload": workload.name, "case": workload.case, "who": "pytorch", "way": way}
            print(json.dumps({**line, "us": round(training.microseconds(step), 2)}), flush=True)


if __name__ == "__main__":
    context = torch.multiprocessing.get_context("spawn")
    shared = (Path(sys.argv[1]), context.Barrier(len(WORKLOADS)), context.Lock())
    torch.multiprocessing.spawn(time_workload, shared, len(WORKLOADS))
