"""A table of cases, read and checked for training."""

from hailodds_training.dataset.cases import Dataset
from hailodds_training.dataset.reading import load, read_dataset

__all__ = ["Dataset", "load", "read_dataset"]
