"""The options of the training commands. Each command's set builds on the one before."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from hailodds.errors import InputError, listing
from hailodds.io.detect import SHEET_DESCRIPTION
from hailodds.io.hail_reports import Role
from hailodds.models.manifest import Setting, Task
from hailodds.options import MISSING_DESCRIPTION, Edges, Missing, Name, Names, Options, Seed

REFERENCE_CASES = 2000
CHECKPOINT = ".hailodds-trials"
_GROUP = "The columns that mark related cases, or none. By default the days of a date or time."
_NETWORK = ("hidden", "activation", "decay", "seeds", "iterations")


class Family(NamedTuple):
    """Its functions in families/ are named in text, so that the flags need not import them."""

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
    "cnn": Family("convolutional:fit_cnn", ("channels", "decay", "iterations")),
}
FamilyName: TypeAlias = Literal[*FAMILIES]  # type: ignore[valid-type]
Transform = Literal["sqrt", "log", "log1p"]
Decay = Annotated[float, Field(ge=1e-12, le=1e12)]
Seeds = Annotated[int, Field(ge=1, le=100)]
SizeModel = Literal["ridge", "mlp"]
Activation = Literal["logistic", "tanh", "relu"]
Ordered = Annotated[
    bool,
    Field(description="Whether the classes have an order, as RPS needs. Text needs --classes."),
]
Multilabel = Annotated[
    bool, Field(description="--target names columns of 0 and 1: labels that can occur together.")
]
_CLEANING = ("balance", "drop_outliers", "drop_collinear")
_SIZE_NETWORK = ("size_hidden", "size_decay")
_IDLE_BY_TASK = {
    "classes": (),
    "multilabel": ("edges", "classes", "balance", "regression", "size_model"),
    "regression": ("edges", "classes", "balance", "family", "priors", "named_priors"),
}


def _no_empty_layer(layers: list[int]) -> list[int]:
    if len(layers) > 1 and 0 in layers:
        raise ValueError("0 means no hidden layer, so it stands alone")
    return layers


def _shape(text: str) -> str:
    if not re.fullmatch(r"0|[1-9][0-9]{0,2}(x[1-9][0-9]{0,2}){0,9}", text):
        raise ValueError("write each as 0 to 999 units, or as layers of at least 1, such as 16x8")
    return text


def _comma_separated(names: Any) -> Any:
    return ",".join(map(str, names)) if isinstance(names, list | tuple) else names


HiddenUnits = Annotated[
    list[Annotated[int, Field(ge=0, le=1000)]],
    Field(min_length=1, max_length=10),
    AfterValidator(_no_empty_layer),
]
Shape = Annotated[str, BeforeValidator(str), AfterValidator(_shape)]
Target = Annotated[str, Field(min_length=1), BeforeValidator(_comma_separated)]


class TableOptions(Options):
    """How to read a table of cases."""

    target: Target | None = Field(
        None, description="The column to predict: class labels or, with --edges, sizes in mm."
    )
    edges: Edges | None = Field(None, description="The sizes in mm that separate the classes.")
    classes: Names | None = Field(None, description="The class names, in order.")
    predictors: Names | None = Field(
        None, description="The columns to predict from. By default every other column of numbers."
    )
    group: Names | None = Field(None, description=_GROUP)
    units: dict[Name, Name] | None = Field(
        None, description="The units of columns, such as size:in,shear_0_6km:kt."
    )
    missing: Missing | None = Field(None, description=MISSING_DESCRIPTION)
    sheet: Name | None = Field(None, description=SHEET_DESCRIPTION)
    collinearity: float = Field(
        0.8, gt=0, le=1, description="The correlation from which a pair counts as collinear."
    )

    @model_validator(mode="after")
    def _classes_fit_edges(self) -> Self:
        if self.edges and self.classes and len(self.classes) != len(self.edges) + 1:
            raise ValueError(
                f"--edges makes {len(self.edges) + 1} classes, "
                f"but --classes names {len(self.classes)}"
            )
        return self

    @property
    def task(self) -> Task:
        return "classes"


class Preparation(TableOptions):
    """What happens to the training cases before any family sees them."""

    categorical: Names | None = Field(
        None, description="The predictors whose values are names, such as a region."
    )
    fill_missing: bool = Field(
        False, description="Fill a missing predictor with its median, or its commonest category."
    )
    transform: dict[Name, Transform] | None = Field(
        None, description="A function of a predictor to use instead: NAME:sqrt, log or log1p."
    )
    products: Names | None = Field(
        None, description="Products to add, each of transformed predictors: 'mucape*t500'."
    )
    drop_collinear: bool = Field(
        False, description="Drop the later predictor of a pair that is collinear in every class."
    )
    drop_outliers: bool = Field(False, description="Do not fit on cases far out in their class.")
    balance: bool = Field(False, description="Fit on equal classes, by undersampling.")
    ordered: Ordered = True
    iterations: PositiveInt = Field(
        2000, description="The most steps (epochs for softmax-sgd) that a fit may take."
    )
    activation: Activation | None = Field(
        None, description="Of a network's hidden units. By default logistic; from two layers, tanh."
    )
    seed: Seed = Field(0, description="The seed of every random choice.")


class Recipe(Preparation):
    """The settings of every family. `FAMILIES` says which of them each one takes."""

    hidden: HiddenUnits = Field([4], description="mlp, ordinal: the units in each hidden layer.")
    decay: Decay = Field(
        1.0, description="mlp, ordinal, logistic, softmax-sgd, svm, cnn: weight decay, 1 ÷ C."
    )
    seeds: Seeds = Field(10, description="mlp, ordinal, size mlp: how many networks to average.")
    shrinkage: float = Field(
        0.0, ge=0, le=1, description="lda, qda: how far to move covariances towards a sphere."
    )
    neighbours: PositiveInt = Field(25, description="knn: how many cases vote.")
    trees: int = Field(200, ge=1, le=10_000, description="forest, boosting: how many trees.")
    learning_rate: float = Field(0.5, gt=0, description="softmax-sgd: the first step size.")
    batch_size: int = Field(32, ge=0, description="softmax-sgd: cases per step; 0 for all.")
    channels: Names | None = Field(
        None, description="cnn: a,b reads a_0, a_1, … and b_0, …. By default cases --profiles's."
    )
    size_model: SizeModel = Field(
        "ridge", description="The regression of size. Without --edges, mlp implies --regression."
    )
    size_hidden: HiddenUnits = Field([4], description="size mlp: the units in each hidden layer.")
    size_decay: Decay = Field(1.0, description="size mlp: weight decay.")

    @property
    def size_settings(self) -> tuple[str, ...]:
        """The fields that the size model reads."""
        network = ("size_hidden", "size_decay", "activation", "seeds", "iterations")
        return network if self.size_model == "mlp" else ()


class BundleOptions(Options):
    """What a bundle says of itself."""

    priors: dict[Name, float] | Literal["training"] | None = Field(
        None, description="The default priors, CLASS:SHARE. By default the table's frequencies."
    )
    priors_source: str | None = Field(None, description="Where those priors come from.")
    named_priors: Any = Field(
        None, description="A table of further priors: name, a share for each class, and source."
    )
    conditional_on: str | None = Field(None, description="What is true of every training case.")
    credit: str | None = Field(None, description="Whose data these are.")
    use_when: str | None = Field(None, description="Which cases and priors the bundle suits.")
    analogs: bool = Field(
        False, description="Store your cases in the bundle, and show them to callers as analogs."
    )
    reference_cases: int = Field(
        REFERENCE_CASES,
        ge=0,
        description="How many cases, or means of cases, the bundle keeps to explain forecasts.",
    )


class FitOptions(BundleOptions, Recipe):
    family: FamilyName = Field("mlp", description="The kind of model.")
    multilabel: Multilabel = False
    regression: bool = Field(False, description="Forecast the size alone, with no classes.")
    holdout_after: date | None = Field(
        None, description="Fit on cases up to this date, YYYY-MM-DD, and test on the later ones."
    )
    date_column: Names | None = Field(
        None, description="Where the dates are: one column, or year,month,day, or a year alone."
    )
    importance_groups: dict[Name, Name] | None = Field(
        None, description="PREDICTOR:GROUP, to shuffle together. By default the correlated ones."
    )

    @property
    def task(self) -> Task:
        if self.multilabel:
            return "multilabel"
        sizes_alone = self.size_model == "mlp" and not self.edges
        return "regression" if self.regression or sizes_alone else "classes"


class ImportOptions(BundleOptions, TableOptions):
    multilabel: Multilabel = False
    ordered: Ordered = True
    fitted_frequencies: dict[Name, float] | None = Field(
        None, description="The shares that the model was fitted on. By default the table's."
    )
    model_classes: Names | None = Field(
        None, description="The classes in the order of the model's columns, if that differs."
    )
    logits: bool = Field(False, description="The model gives logits, not probabilities.")
    output_tensor: Name | None = Field(None, description="Which of the model's outputs to use.")
    input_shape: Annotated[list[PositiveInt], Field(min_length=1)] | None = Field(
        None, description="One case's shape, such as 1,8,8, if the model does not state it."
    )
    seed: Seed = Field(0, description="The seed of the folds and the intervals.")

    @property
    def task(self) -> Task:
        return "multilabel" if self.multilabel else "classes"


class CompareOptions(Recipe):
    families: Annotated[list[FamilyName], Field(min_length=1)] | None = Field(
        None, description="The families to compare. By default all."
    )
    size_models: Annotated[list[SizeModel], Field(min_length=1)] | None = Field(
        None, description="Size models to compare: ridge,mlp. Each joins each family, and is alone."
    )
    resamples: int = Field(1000, ge=2, le=10_000, description="Bootstrap resamples for intervals.")


class SelectOptions(BundleOptions, Preparation):
    hidden: Annotated[list[Shape], Field(min_length=1)] = Field(
        ["0", "1", "2", "4", "6", "8", "12"],
        description="The numbers of hidden units to try; 0 is linear, and 16x8 has two layers.",
    )
    decay: Annotated[list[Decay], Field(min_length=1)] = Field(
        [1.0], description="The weight decays to try."
    )
    seeds: Seeds = Field(5, description="How many starting points each trial fits from.")
    trials: int = Field(20, ge=2, le=10_000, description="How many bootstrap trials to run.")


class AssessmentOptions(Options):
    target: Target = Field(description="The column of what was observed: sizes in mm, or classes.")
    group: Names | None = Field(None, description=_GROUP)
    units: dict[Name, Name] | None = Field(
        None, description="Units that differ from the bundle's, such as size:in,shear_0_6km:kt."
    )
    missing: Missing | None = Field(None, description=MISSING_DESCRIPTION)
    sheet: Name | None = Field(None, description=SHEET_DESCRIPTION)
    resamples: int = Field(1000, ge=100, le=10_000, description="Resamples for the intervals.")
    seed: Seed = Field(0, description="The seed of every random choice.")


class EvaluateOptions(AssessmentOptions):
    priors: dict[Name, float] | Name | None = Field(
        None, description="CLASS:SHARE pairs, or a name that the bundle lists. By default its own."
    )


class CalibrateOptions(BundleOptions, AssessmentOptions):
    pass


class CasesOptions(Options):
    radius_km: float = Field(
        185,
        gt=0,
        le=2000,
        description="How far from a sounding its reports may lie. Without this flag or "
        "--positions, a grid's column takes only the reports nearest to it.",
    )
    window_hours: float = Field(
        2,
        ge=0,
        le=48,
        description="How long before and after a sounding its reports may be. For grids, 3.",
    )
    whole_days: bool = Field(
        False, description="Match reports by their local date alone, whatever their time of day."
    )
    keep_misses: bool = Field(
        False, description="Keep a sounding that has no report, with size 0, to learn occurrence."
    )
    profiles: bool = Field(
        False, description="Add each sounding's raw profile on fixed heights, for the family cnn."
    )
    columns: dict[Role, Name] | None = Field(
        None,
        description="The headings in your own table of reports, if they are unusual: any of "
        "time, date, latitude, longitude and size, as in size:Durchmesser.",
    )
    size_unit: Literal["mm", "cm", "in"] | None = Field(
        None, description="The unit of that table's sizes, where their heading has none."
    )
    utc_offset: float | None = Field(
        None,
        ge=-12,
        le=14,
        description="How many hours ahead of UTC that table's clock is. By default times are in "
        "UTC, and dates without a time are local.",
    )
    variables: dict[Name, Name] | None = Field(
        None, description="For grids: the files' names for variables, as in temperature:T."
    )


def refuse_idle_settings(recipe: Recipe, families: Iterable[str]) -> None:
    for setting in sorted(recipe.model_fields_set.difference(recipe.size_settings)):
        takers = [name for name, family in FAMILIES.items() if setting in family.settings]
        if setting in _SIZE_NETWORK:
            raise InputError("applies only to --size-model mlp", flag_of(setting))
        if takers and not set(takers).intersection(families):
            if recipe.task == "regression":
                raise InputError("is for classifiers; see --size-hidden", flag_of(setting))
            raise InputError(f"applies only to {listing(takers)}", flag_of(setting))


def refuse_idle_options(options: FitOptions) -> None:
    for name in _IDLE_BY_TASK[options.task]:
        if name in options.model_fields_set and getattr(options, name):
            task = "--multilabel" if options.multilabel else "a regression alone"
            raise InputError(f"does not apply to {task}", flag_of(name))
    if "size_model" in options.model_fields_set and options.task == "classes" and not options.edges:
        raise InputError("needs sizes: give --edges or --regression", "--size-model")
    if options.date_column and not options.holdout_after:
        raise InputError("applies only with --holdout-after", "--date-column")
    refuse_idle_settings(options, [] if options.task == "regression" else [options.family])


def settings_in_use(options: FitOptions) -> dict[str, Setting]:
    family = () if options.task == "regression" else FAMILIES[options.family].settings
    sizes = ("size_model", *options.size_settings) if options.size_settings else ()
    settings = {name: getattr(options, name) for name in (*family, *_CLEANING, *sizes)}
    return {name: value for name, value in settings.items() if value is not None}


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"
