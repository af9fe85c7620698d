"""What each command gives to Python: its JSON as a dict, with frames, figures and a display."""

import hashlib
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

import hailodds
from hailodds.errors import printable
from hailodds.models.manifest import manifest_text
from hailodds.render.html import render_fragment, short_repr
from hailodds_training.outputs import AnyPath, Made, Printout, save_bundle

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hailodds_training.fitting import Fit

Show = Callable[..., Printout]  # takes `draw`


class Result(dict[str, Any]):
    """The dict is what the command prints with --json. Frames are polars'."""

    def __init__(self, title: str, show: Show, *, draw: bool = False) -> None:
        self.title, self._show = printable(title), show
        self.sections, document = show(draw=draw)
        super().__init__(document)

    @cached_property
    def figures(self) -> "dict[str, Figure]":
        """Those of the HTML report, by title, as matplotlib figures."""
        found: dict[str, Any] = {}
        for section in self._show(draw=True).sections:
            for each in section.pictures:
                title = f"{section.title}: {each.title}" if each.title in found else each.title
                found[title] = each.figure
        return found

    def __repr__(self) -> str:
        return short_repr(self.title, self.sections)

    def _repr_html_(self) -> str:
        return render_fragment(self.title, self.sections)


def _frame(key: str, rows: Mapping[str, Mapping[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame([{key: name, **row} for name, row in rows.items()])


class CasesResult(Result):
    table: pl.DataFrame  # a row for each case, as `fit` takes it


class AuditResult(Result):
    """Without a target, only `drift` has rows."""

    @property
    def classes(self) -> pl.DataFrame:
        return _frame("class", {c: {"cases": n} for c, n in self.get("class_counts", {}).items()})

    @property
    def predictors(self) -> pl.DataFrame:
        rows = {
            name: {"missing": self["missing"].get(name, 0)}
            | {key: each[key] for key in ("unit", "minimum", "maximum")}
            | {f"median_{label}": median for label, median in each["medians"].items()}
            for name, each in self.get("predictors", {}).items()
        }
        return _frame("predictor", rows)

    @property
    def outliers(self) -> pl.DataFrame:
        columns = {"case": int, "label": str, "predictor": str, "value": float}
        return pl.DataFrame(self.get("outliers"), columns)

    @property
    def drift(self) -> pl.DataFrame:
        """Given `against`: a row for each predictor and forecast."""
        found = self.get("drift")
        return _frame("name", found["predictors"] | found["forecasts"] if found else {})


class SelectResult(Result):
    @property
    def choice(self) -> dict[str, Any]:
        """The chosen network, as keywords of `fit`."""
        return {name: self["settings"][self["chosen"]][name] for name in ("hidden", "decay")}

    @property
    def scores(self) -> pl.DataFrame:
        """A row for each network and score, on the training and on the validation cases."""
        return pl.DataFrame(
            {"hidden": "x".join(map(str, each["hidden"])), "decay": each["decay"]}
            | {"part": part, "score": name, **summary, "chosen": place == self["chosen"]}
            for place, each in enumerate(self["settings"])
            for part in ("training", "validation")
            for name, summary in each[part]["scores"].items()
        ).fill_nan(None)


class CompareResult(Result):
    @property
    def scores(self) -> pl.DataFrame:
        """A row for each method and score, with its paired difference from the best method's."""
        names = {"difference": "value", "difference_low": "low", "difference_high": "high"}
        rows = [
            {"method": method, "score": name, **score}
            | {new: each["differences"].get(name, {}).get(old) for new, old in names.items()}
            for method, each in self["methods"].items()
            for name, score in each["scores"].items()
        ]
        return pl.DataFrame(rows, infer_schema_length=None)


class EvaluateResult(Result):
    @property
    def scores(self) -> pl.DataFrame:
        return _frame("score", self["scores"])


class BundleResult(Result):
    """It is also the path of a temporary copy, so it serves wherever a bundle's folder does."""

    def __init__(self, title: str, show: Show, made: Made, *, draw: bool = False) -> None:
        super().__init__(title, show, draw=draw)
        self._manifest, self._graph = made.manifest, made.graph

    @property
    def scores(self) -> pl.DataFrame:
        """The bundle's own, which are cross-validated, with their 95 % intervals."""
        return _frame("score", {name: dict(each) for name, each in self._manifest.scores.items()})

    def predict(
        self,
        cases: Any,
        *,
        priors: Mapping[str, float] | str | None = None,
        exceed_mm: Sequence[float] | None = None,
        explain: bool = False,
        units: Mapping[str, str] | None = None,
        missing: Sequence[float] | None = None,
    ) -> Any:
        """Forecast with this model, as `hailodds.predict` does."""
        given: dict[str, Any] = {"priors": priors, "exceed_mm": exceed_mm, "explain": explain}
        return hailodds.predict(cases, model=self, units=units, missing=missing, **given)

    def save(self, folder: AnyPath, *, overwrite: bool = False) -> Path:
        """Write the bundle, which takes the name of its folder."""
        folder = Path(folder)
        manifest = self._manifest.model_copy(update={"name": folder.resolve().name})
        save_bundle(manifest, self._graph, folder, overwrite=overwrite)
        return folder

    def __fspath__(self) -> str:
        digest = hashlib.sha256(manifest_text(self._manifest).encode()).hexdigest()
        folder = Path(_scratch().name, digest, self._manifest.name)
        return str(folder if folder.exists() else self.save(folder))


class FitResult(BundleResult):
    def __init__(self, title: str, show: Show, made: "Fit", *, draw: bool = False) -> None:
        super().__init__(title, show, made, draw=draw)
        self._fit = made

    @cached_property
    def out_of_fold(self) -> pl.DataFrame:
        """Each case's forecast by a model that never saw it, under the training priors."""
        return self._fit.out_of_fold()


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """It lasts as long as the process, since a lazy forecast may outlive its model."""
    return tempfile.TemporaryDirectory(prefix="hailodds-")
