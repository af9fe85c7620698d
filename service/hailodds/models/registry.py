"""The bundles that a service offers, by name."""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from hailodds.errors import BundleError, NotFoundError, listing, quote, shorten
from hailodds.models.bundle import MANIFEST_FILE, Bundle, open_bundle, read_bundle
from hailodds.models.model import Model

DEFAULT_MODEL = "us-hail"

FindModel = Callable[[str | None], Model]


class Catalogue:
    """It never changes, and a name is only ever a key here: none reaches the file system."""

    def __init__(self, bundles: dict[str, Bundle], default: str = DEFAULT_MODEL) -> None:
        self._bundles, self.default = bundles, default

    def __reduce__(self) -> tuple[type["Catalogue"], tuple[dict[str, Bundle], str]]:
        """Send a worker process the bytes that were read, not the sessions."""
        return Catalogue, (self._bundles, self.default)

    @classmethod
    def load(cls, folder: Path | None = None, default: str | None = None) -> "Catalogue":
        """Read and check the shipped bundles and every bundle in `folder`."""
        catalogue, faults = cls({}, default or DEFAULT_MODEL).reloaded(folder)
        if faults:
            raise faults[0]
        return catalogue

    def reloaded(self, folder: Path | None) -> tuple["Catalogue", list[BundleError]]:
        """Read everything again. Where a bundle is at fault, its predecessor stays."""
        bundles, faults = dict(_shipped_bundles()), []
        try:
            folders = _own_folders(folder) if folder else []
        except BundleError as fault:
            return self, [fault]
        for each in folders:
            try:
                bundles[each.name] = _own_bundle(each)
            except BundleError as fault:
                faults.append(fault)
                if each.name in self._bundles:
                    bundles[each.name] = self._bundles[each.name]
        if self.default not in bundles:
            advice = f"the default model {quote(self.default)} is not one of {listing(bundles)}"
            faults.append(BundleError(advice))
            if self.default in self._bundles:
                bundles[self.default] = self._bundles[self.default]
        for bundle in bundles.values():
            open_bundle(bundle)
        return Catalogue(bundles, self.default), faults

    @cached_property
    def models(self) -> dict[str, Model]:
        return {name: open_bundle(bundle) for name, bundle in self._bundles.items()}

    def get(self, name: str | None) -> Model:
        try:
            return self.models[name or self.default]
        except KeyError:
            raise _no_such_model(name, self.models) from None


def _bundle_folders(parent: Traversable) -> list[Traversable]:
    folders = (each for each in parent.iterdir() if each.is_dir())
    visible = (each for each in folders if not each.name.startswith((".", "__", "lost+found")))
    return sorted(visible, key=lambda folder: folder.name)


@lru_cache(maxsize=1)
def _shipped_bundles() -> dict[str, Bundle]:
    return {each.name: read_bundle(each) for each in _bundle_folders(files("hailodds_models"))}


def _own_folders(folder: Path) -> list[Traversable]:
    if not folder.is_dir():
        raise BundleError(f"{folder} is not a folder")
    if (folder / MANIFEST_FILE).exists():
        raise BundleError(f"{folder} is itself a bundle; name the folder that holds it")
    try:
        return _bundle_folders(folder)
    except OSError as error:
        raise BundleError(f"{folder}: {error.strerror}") from None


def _own_bundle(folder: Traversable) -> Bundle:
    try:
        folder.name.encode()
    except UnicodeEncodeError:
        raise BundleError(f"bundle {shorten(folder.name)}: its name is not UTF-8") from None
    if folder.name in _shipped_bundles():
        raise BundleError(f"bundle {folder.name}: a shipped model has that name")
    open_bundle(bundle := read_bundle(folder))
    return bundle


def local_bundle(name_or_folder: str | None) -> Bundle:
    """For the command line and Python, where a model may also be a path."""
    name = name_or_folder or DEFAULT_MODEL
    if name in _shipped_bundles():
        return _shipped_bundles()[name]
    if Path(name).is_dir():
        return read_bundle(Path(name).resolve())
    raise _no_such_model(name, _shipped_bundles())


def local_model(name_or_folder: str | None) -> Model:
    return open_bundle(local_bundle(name_or_folder))


def _no_such_model(name: str | None, known: Iterable[str]) -> NotFoundError:
    return NotFoundError(f"there is no model {quote(name)}; choose from {listing(known)}", "model")
