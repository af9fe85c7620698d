"""What a command gives out: its progress, its printout and its files."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import polars as pl

from hailodds.errors import InputError, listing
from hailodds.io.detect import SUFFIXES
from hailodds.io.files import check_writable, staged, write_text
from hailodds.io.table import Table
from hailodds.io.write import write_table
from hailodds.models.bundle import GRAPH_FILE, MANIFEST_FILE, open_bundle, read_bundle
from hailodds.models.manifest import Manifest, manifest_text
from hailodds.render.html import Section, render_page
from hailodds.render.terminal import Advance

AnyPath = str | PathLike[str]
Progress = Callable[[str, int], AbstractContextManager[Advance]]  # from a task and its steps


def quietly(task: str, steps: int) -> AbstractContextManager[Advance]:
    """The `Progress` that shows nothing."""
    return nullcontext(lambda: None)


class Printout(NamedTuple):
    sections: list[Section]
    document: dict[str, Any]


class Made(Protocol):
    """A result that has a bundle."""

    @property
    def manifest(self) -> Manifest: ...

    @property
    def graph(self) -> bytes: ...


class Shown(Protocol):
    title: str
    sections: list[Section]


_Shown = TypeVar("_Shown", bound=Shown)


class Outputs:
    """The files that a command will write."""

    def __init__(
        self,
        bundle: AnyPath | None = None,
        html: AnyPath | None = None,
        out_of_fold: AnyPath | None = None,
        overwrite: bool = False,
    ) -> None:
        self.bundle = None if bundle is None else Path(bundle)
        self.html, self.out_of_fold = (Path(p) if p else None for p in (html, out_of_fold))
        self.overwrite = overwrite

    def check(self, *inputs: Any) -> None:
        """Refuse before the work. `inputs` are all that the command reads, as files or not."""
        files = [Path(each) for each in inputs if isinstance(each, str | PathLike)]
        for path in (self.bundle, self.html, self.out_of_fold):
            check_writable(path, overwrite=self.overwrite, inputs=list(filter(Path.exists, files)))
        if self.bundle:
            check_bundle_writable(self.bundle, overwrite=self.overwrite)
        check_table_suffix(self.out_of_fold, "--out-of-fold")
        paths = [path.resolve() for path in (self.bundle, self.html, self.out_of_fold) if path]
        if len(set(paths)) < len(paths):
            raise InputError("--output, --html and --out-of-fold must each have their own path")

    @property
    def name(self) -> str:
        """The bundle's, which is its folder's."""
        return self.bundle.resolve().name if self.bundle else ""

    @property
    def draw(self) -> bool:
        return self.html is not None

    def write(self, result: _Shown, made: Made | None = None) -> _Shown:
        page = render_page(result.title, result.sections) if self.html else ""
        if self.bundle and made:
            save_bundle(made.manifest, made.graph, self.bundle, overwrite=self.overwrite)
        if self.html:
            write_text(self.html, page, overwrite=self.overwrite)
        return result


def check_bundle_writable(folder: Path, *, overwrite: bool) -> None:
    """Only a bundle is ever replaced, so that a slip such as `--output .` deletes nothing."""
    if folder.exists() and not (
        folder.is_dir() and {each.name for each in folder.iterdir()} <= {MANIFEST_FILE, GRAPH_FILE}
    ):
        raise InputError(f"{folder} is not a bundle, or holds other files too; name a new folder")
    check_writable(folder, overwrite=overwrite)


def save_bundle(manifest: Manifest, graph: bytes, folder: Path, *, overwrite: bool) -> None:
    """The folder appears whole, and only once the service's own checks have passed."""
    check_bundle_writable(folder, overwrite=overwrite)
    with staged(folder.resolve(), overwrite=overwrite) as draft:
        draft.mkdir()
        (draft / MANIFEST_FILE).write_bytes(manifest_text(manifest).encode())
        (draft / GRAPH_FILE).write_bytes(graph)
        open_bundle(read_bundle(draft))


def check_table_suffix(path: Path | None, flag: str) -> None:
    if path and path.suffix.lower() not in SUFFIXES:
        raise InputError(f"must end in one of {listing(SUFFIXES)}", flag)


def write_frame(frame: pl.DataFrame, path: Path, *, overwrite: bool) -> None:
    with staged(path, overwrite=overwrite) as draft, draft.open("wb") as sink:
        write_table([Table(frame, frame.columns)], SUFFIXES[path.suffix.lower()], sink)
