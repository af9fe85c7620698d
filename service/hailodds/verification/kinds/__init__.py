"""The kinds of forecast. Each is one module, and one row of `KINDS`."""

from hailodds.verification.kinds.base import Kind
from hailodds.verification.kinds.binary import Binary
from hailodds.verification.kinds.categorical import Categorical
from hailodds.verification.kinds.continuous import Continuous
from hailodds.verification.kinds.ensemble import Ensemble
from hailodds.verification.kinds.field import Field
from hailodds.verification.kinds.multiclass import Multiclass
from hailodds.verification.kinds.multilabel import Multilabel
from hailodds.verification.kinds.prediction import Prediction
from hailodds.verification.kinds.quantile import Quantile
from hailodds.verification.kinds.table import Table
from hailodds.verification.request import Data

__all__ = ["KINDS", "Data"]

KINDS: dict[str, Kind] = {
    kind.name: kind
    for kind in (
        Multiclass(),
        Binary(),
        Categorical(),
        Continuous(),
        Multilabel(),
        Prediction(),
        Table(),
        Ensemble(),
        Quantile(),
        Field(),
    )
}
