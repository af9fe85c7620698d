"""The model families. A new one is a function in this folder and a row in `FAMILIES`.

The function takes `Examples` and a `Recipe`, and gives a `Classifier`. The table names it in text,
so that the flags can list the families without importing the libraries that fit them.
"""

from typing import NamedTuple

_NETWORK = ("hidden", "decay", "seeds", "iterations")


class Family(NamedTuple):
    fit: str
    settings: tuple[str, ...] = ()  # the fields of `Recipe` that it reads
    fit_labels: str | None = None  # where it can learn several labels at once


FAMILIES = {
    "lda": Family("classical:fit_lda", ("shrinkage",)),
    "qda": Family("classical:fit_qda", ("shrinkage",)),
    "naive-bayes": Family("classical:fit_naive_bayes"),
    "knn": Family("classical:fit_knn", ("neighbours",)),
    "logistic": Family("networks:fit_logistic", ("decay", "iterations")),
    "softmax-sgd": Family(
        "networks:fit_softmax_sgd", ("decay", "learning_rate", "batch_size", "iterations")
    ),
    "mlp": Family("networks:fit_mlp", _NETWORK, "networks:fit_label_mlp"),
    "ordinal": Family("networks:fit_ordinal", _NETWORK),
    "forest": Family("classical:fit_forest", ("trees",)),
    "boosting": Family("classical:fit_boosting", ("trees",)),
    "svm": Family("classical:fit_svm", ("decay",)),
}
