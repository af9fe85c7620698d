"""The family that learns its own features from channels of levels. It alone needs PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from torch import nn

from hailodds.arrays import Floats
from hailodds_training.export import GraphBuilder
from hailodds_training.families import Examples, Linear
from hailodds_training.options import Recipe

_FILTERS, _WIDTH, _STRIDE = 12, 5, 2
_NOISE, _DROPOUT = 0.1, 0.3  # in standard deviations, and a share of the last layer's inputs
_EPOCHS, _BATCH_SIZE, _LEARNING_RATE = 60, 64, 0.005
_PENALTY, _MANY_CASES = 0.01, 1000  # for --decay 1; with more cases, it falls as 1 ÷ cases
# onnxruntime convolves in single precision only, which is accurate while the inputs are bounded.
_FARTHEST_Z = 5.0


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums are ordered by the number of threads, and the same seed must give the same bytes."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@dataclass(frozen=True)
class Convolutional:
    network: nn.Sequential

    def posteriors(self, features: Floats) -> Floats:
        with _one_thread(), torch.no_grad():
            logits = self.network(torch.tensor(features, dtype=torch.float32))
            return np.asarray(logits.double().softmax(dim=1).numpy())

    def compile(self, graph: GraphBuilder, features: str) -> str:
        *kernels, last = (
            (layer.weight.numpy(force=True), layer.bias.numpy(force=True))
            for layer in self.network
            if isinstance(layer, nn.Conv1d | nn.Linear)
        )
        bounds = np.array(-_FARTHEST_Z), np.array(_FARTHEST_Z)
        units = graph.cast(graph.add("Clip", features, *bounds), np.float32)
        channels = kernels[0][0].shape[1]
        units = graph.add("Reshape", units, np.array([0, channels, -1]))
        for kernel in kernels:
            sums = graph.add("Conv", units, *kernel, strides=[_STRIDE], pads=[_WIDTH // 2] * 2)
            units = graph.add("Relu", sums)
        logits = Linear(last[0].T, last[1]).compile(graph, graph.add("Flatten", units))
        return graph.add("Softmax", graph.cast(logits, np.float64), axis=1)


def _network(channels: int, levels: int, classes: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Hardtanh(-_FARTHEST_Z, _FARTHEST_Z),
        nn.Unflatten(1, (channels, levels)),
        nn.Conv1d(channels, _FILTERS, _WIDTH, _STRIDE, padding=_WIDTH // 2),
        nn.ReLU(),
        nn.Conv1d(_FILTERS, _FILTERS, _WIDTH, _STRIDE, padding=_WIDTH // 2),
        nn.ReLU(),
        nn.Flatten(),
        nn.Dropout(_DROPOUT),
        nn.Linear(_FILTERS * ceil(levels / _STRIDE**2), classes),
    )


def fit_cnn(examples: Examples, recipe: Recipe) -> Convolutional:
    """Adam on the cross-entropy of noisy batches, with a step that falls to 0."""
    assert recipe.channels
    inputs = torch.tensor(examples.features, dtype=torch.float32)
    labels = torch.tensor(examples.labels)
    (cases, width), channels = inputs.shape, len(recipe.channels)
    steps = min(recipe.iterations, _EPOCHS * ceil(cases / _BATCH_SIZE))
    penalty = recipe.decay * _PENALTY * min(1, _MANY_CASES / cases)
    with _one_thread(), torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(recipe.seed)
        network = _network(channels, width // channels, len(examples.classes))
        # The last biases carry the classes' frequencies, so they are not penalised.
        *weights, biases = network.parameters()
        groups = [{"params": weights, "weight_decay": penalty}, {"params": [biases]}]
        optimiser = torch.optim.Adam(groups, _LEARNING_RATE, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
        for rows in torch.randint(cases, (steps, _BATCH_SIZE)):
            noisy = inputs[rows] + _NOISE * torch.randn(_BATCH_SIZE, width)
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(noisy), labels[rows]).backward()
            optimiser.step()
            schedule.step()
    return Convolutional(network.eval())
