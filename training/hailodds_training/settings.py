"""Which options a fit reads. A flag that would change nothing is a mistake."""

from collections.abc import Iterable

from hailodds.core.errors import InputError, listing
from hailodds.forecasting.manifest import Setting
from hailodds_training.families import FAMILIES
from hailodds_training.options import FamilyName, FitOptions, Recipe

_CLEANING = ("balance", "drop_outliers", "drop_collinear")
_SIZE_NETWORK = ("size_hidden", "size_decay")
_IDLE_BY_TASK = {
    "classes": (),
    "multilabel": ("edges", "classes", "balance", "regression", "size_model"),
    "regression": ("edges", "classes", "balance", "family", "priors", "named_priors"),
}


def refuse_idle_settings(recipe: Recipe, families: Iterable[FamilyName]) -> None:
    for setting in sorted(recipe.model_fields_set.difference(recipe.size_settings)):
        takers = [name for name, family in FAMILIES.items() if setting in family.settings]
        if setting in _SIZE_NETWORK:
            raise InputError("applies only to --size-model mlp", _flag(setting))
        if takers and not set(takers).intersection(families):
            if recipe.task == "regression":
                raise InputError("is for classifiers; see --size-hidden", _flag(setting))
            raise InputError(f"applies only to {listing(takers)}", _flag(setting))


def refuse_idle_options(options: FitOptions) -> None:
    for name in _IDLE_BY_TASK[options.task]:
        if name in options.model_fields_set and getattr(options, name):
            task = "--multilabel" if options.multilabel else "a regression alone"
            raise InputError(f"does not apply to {task}", _flag(name))
    if "size_model" in options.model_fields_set and options.task == "classes" and not options.edges:
        raise InputError("needs sizes: give --edges or --regression", "--size-model")
    if options.date_column and not options.holdout_after:
        raise InputError("applies only with --holdout-after", "--date-column")
    refuse_idle_settings(options, [] if options.task == "regression" else [options.family])


def settings_in_use(options: FitOptions) -> dict[str, Setting]:
    family = () if options.task == "regression" else FAMILIES[options.family].settings
    sizes = ("size_model", *options.size_settings) if options.size_settings else ()
    return {name: getattr(options, name) for name in (*family, *_CLEANING, *sizes)}


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
