"""The options as Python keywords, for editors and `help`. options.py defines and checks them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, TypedDict, TypeVar, get_args

from hailodds.options import Options, description_of

_Names = str | Sequence[str]
_Numbers = float | Sequence[float]
_Layers = int | Sequence[int]
_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Columns(TypedDict, total=False):
    target: _Names
    group: _Names
    units: Mapping[str, str]
    missing: _Numbers
    sheet: str


class TableKeywords(_Columns, total=False):
    edges: _Numbers
    classes: _Names
    predictors: _Names
    collinearity: float


class _Preparation(TableKeywords, total=False):
    categorical: _Names
    fill_missing: bool
    transform: Mapping[str, str]
    products: _Names
    drop_collinear: bool
    drop_outliers: bool
    balance: bool
    ordered: bool
    iterations: int
    activation: str
    seeds: int
    seed: int


class _Recipe(_Preparation, total=False):
    hidden: _Layers
    decay: float
    channels: _Names
    shrinkage: float
    neighbours: int
    trees: int
    learning_rate: float
    batch_size: int
    size_model: str
    size_hidden: _Layers
    size_decay: float


class _Priors(TypedDict, total=False):
    priors: Mapping[str, float] | str


class _Bundle(_Priors, total=False):
    priors_source: str
    named_priors: Any
    conditional_on: str
    credit: str
    use_when: str
    analogs: bool
    reference_cases: int


class FitKeywords(_Bundle, _Recipe, total=False):
    family: str
    multilabel: bool
    regression: bool
    holdout_after: date | str
    date_column: _Names
    importance_groups: Mapping[str, str]


class SelectKeywords(_Bundle, _Preparation, total=False):
    hidden: int | Sequence[int | str]
    decay: _Numbers
    trials: int


class CompareKeywords(_Recipe, total=False):
    families: _Names
    size_models: _Names
    resamples: int


class EvaluateKeywords(_Columns, _Priors, total=False):
    resamples: int
    seed: int


class CalibrateKeywords(_Bundle, EvaluateKeywords):
    pass


class CasesKeywords(TypedDict, total=False):
    radius_km: float
    window_hours: float
    whole_days: bool
    keep_misses: bool
    profiles: bool
    columns: Mapping[str, str]
    size_unit: str
    utc_offset: float
    variables: Mapping[str, str]


def spelled_out(options: type[Options]) -> Callable[[_Function], _Function]:
    """Have `help` show `**keywords: Unpack[…]` one by one, with their defaults and meanings."""

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        *parameters, keywords = signature.parameters.values()
        types = get_args(keywords.annotation)[0].__annotations__
        lines = [inspect.getdoc(function) or "", "\nOptions:"]
        for name, field in options.model_fields.items():
            default = keywords.empty if field.is_required() else field.default
            shape = types[name] | None if default is None else types[name]
            parameters.append(
                inspect.Parameter(name, keywords.KEYWORD_ONLY, default=default, annotation=shape)
            )
            lines.append(f"    {name}: {description_of(field)}")
        vars(function)["__signature__"] = signature.replace(parameters=parameters)
        function.__doc__ = "\n".join(lines)
        return function

    return decorate
