"""Our gradient descent against scikit-learn's multinomial regression, on the UCI wine data.

    python examples/wine.py

A weight decay of 1e-6 is C = 1e6: both are as good as unregularised.
"""

import polars as pl
from sklearn.datasets import load_wine

from hailodds.render.numbers import estimate
from hailodds_training.comparison import Comparison, compare_families
from hailodds_training.options import CompareOptions

FAMILIES = ["softmax-sgd", "logistic"]
SCORES = [f"{name}_{over}" for over in ("micro", "macro") for name in ("precision", "recall", "f1")]


def main() -> Comparison:
    wine = load_wine()
    table = pl.DataFrame(wine.data, wine.feature_names).with_columns(cultivar=wine.target)
    options = CompareOptions(target="cultivar", families=FAMILIES, decay=1e-6, ordered=False)
    comparison = compare_families(table, options)
    print(f"{comparison.cases} wines, by {comparison.validation}, with 95 % intervals")
    print(f"{'':16}", *(f"{family:24}" for family in FAMILIES))
    for name in SCORES:
        cells = (estimate(comparison.methods[family].scores[name]) for family in FAMILIES)
        print(f"{name:16}", *(f"{cell:24}" for cell in cells))
    return comparison


if __name__ == "__main__":
    main()
