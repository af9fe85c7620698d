"""Watch a network overfit, on made-up points whose true boundary is known.

    python examples/overfitting.py overfitting.png

Two classes lie either side of an inverted Mexican hat, blurred by noise. With almost no weight
decay, each larger network fits the training points better, and past a few units new points worse.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from hailodds.arrays import Floats
from hailodds.plots.style import COLOURS, figure_bytes, new_figure
from hailodds_training.dataset import Dataset
from hailodds_training.model import FittedModel, fit_model
from hailodds_training.options import Recipe
from hailodds_training.scoring import verify_classes

HIDDEN_UNITS = (2, 4, 6, 8, 10, 15)
NOISE = 0.3


def boundary(x: Floats) -> Floats:
    return (x**2 - 1) * np.exp(-(x**2) / 2)


def sample(cases: int, seed: int) -> Dataset:
    generator = np.random.default_rng(seed)
    points = generator.uniform([-4, -1.5], [4, 1.2], (cases, 2))
    above = points[:, 1] + generator.normal(0, NOISE, cases) > boundary(points[:, 0])
    return Dataset(["x", "y"], {}, ["below", "above"], points, above.astype(np.intp))


def cross_entropy(model: FittedModel, data: Dataset) -> float:
    probabilities = model.forecast(data, model.fitted_frequencies)
    return verify_classes(probabilities, data, resamples=0).scores["log_score"].value


def draw_boundary(axes: Axes, model: FittedModel, data: Dataset) -> None:
    x, y = np.meshgrid(np.linspace(-4, 4, 200), np.linspace(-1.5, 1.2, 120))
    above = model.outputs(np.column_stack([x.ravel(), y.ravel()]))[0][:, 1].reshape(x.shape)
    axes.scatter(*data.values.T, s=5, c=np.take(COLOURS, data.labels), alpha=0.6, linewidths=0)
    axes.plot(x[0], boundary(x[0]), "--", color="grey", linewidth=1)
    axes.contour(x, y, above, [0.5], colors="black", linewidths=1.2)
    axes.set(xticks=[], yticks=[])


def main(output: Path) -> dict[str, tuple[float, float]]:
    """Draw the figure, and return each model's training and validation cross-entropy."""
    training, validation = sample(300, seed=0), sample(5000, seed=1)
    models = {name.upper(): fit_model(training, name, Recipe()) for name in ("lda", "qda")}
    for units in HIDDEN_UNITS:
        recipe = Recipe(hidden=[units], decay=1e-4, seeds=1)
        models[f"{units} hidden units"] = fit_model(training, "mlp", recipe)
    losses = {
        name: (cross_entropy(model, training), cross_entropy(model, validation))
        for name, model in models.items()
    }

    figure = new_figure(9, 7.5)
    figure.suptitle("Fitted boundaries (solid) and the true one (dashed)")
    *panels, curve = figure.subplots(3, 3).flat
    for axes, (name, model) in zip(panels, models.items(), strict=True):
        draw_boundary(axes, model, training)
        axes.set_title(name, fontsize=10)
    curve.plot(HIDDEN_UNITS, list(losses.values())[2:], "o-", label=["training", "validation"])
    curve.set(xlabel="Hidden units", ylabel="Cross-entropy", xticks=HIDDEN_UNITS)
    curve.legend(frameon=False)
    with output.open("xb") as file:
        file.write(figure_bytes(figure, "png"))
    return losses


if __name__ == "__main__":
    print(f"{'cross-entropy':16} training validation")
    for name, (fitted, new) in main(Path((*sys.argv[1:], "overfitting.png")[0])).items():
        print(f"{name:16} {fitted:8.3f} {new:10.3f}")
