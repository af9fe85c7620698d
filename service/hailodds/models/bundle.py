"""Reading a bundle's two files, and checking that they make a model."""

import hashlib
from functools import lru_cache
from importlib.resources.abc import Traversable
from typing import NamedTuple

import msgspec
import numpy as np

from hailodds.errors import BundleError, InputError
from hailodds.models.graph import OCCURRENCE, Graph
from hailodds.models.manifest import FORMAT_VERSION, Manifest
from hailodds.models.model import Model
from hailodds.options import as_input_error

MANIFEST_FILE = "manifest.json"
GRAPH_FILE = "model.onnx"


class Bundle(NamedTuple):
    """A bundle's files, in memory."""

    name: str
    manifest: bytes
    graph: bytes


class _Versioned(msgspec.Struct):
    format_version: int


def read_bundle(folder: Traversable) -> Bundle:
    try:
        return Bundle(
            folder.name, (folder / MANIFEST_FILE).read_bytes(), (folder / GRAPH_FILE).read_bytes()
        )
    except OSError as error:
        raise BundleError(f"bundle {folder.name}: {error.strerror}: {error.filename}") from None


@lru_cache(maxsize=64)
def open_bundle(bundle: Bundle) -> Model:
    try:
        manifest = _manifest(bundle.manifest)
        if hashlib.sha256(bundle.graph).hexdigest() != manifest.graph_sha256:
            raise InputError(f"{GRAPH_FILE} does not match the checksum in {MANIFEST_FILE}")
        graph = _graph(bundle.graph, manifest)
    except InputError as error:
        raise BundleError(f"bundle {bundle.name}: {error}") from None
    # The manifest holds the graph's checksum, so its own identifies the whole bundle.
    return Model(bundle.name, manifest, graph, hashlib.sha256(bundle.manifest).hexdigest())


def _manifest(content: bytes) -> Manifest:
    try:
        version = msgspec.json.decode(content, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise InputError(
                f"format version {version} is newer than {FORMAT_VERSION}; upgrade hailodds"
            )
        if version < 1:
            raise InputError(f"there is no format version {version}")
        with as_input_error():
            return Manifest.model_validate_json(content)
    except (msgspec.DecodeError, ValueError) as error:
        raise InputError(f"{MANIFEST_FILE} cannot be used: {error}") from None


def _graph(content: bytes, manifest: Manifest) -> Graph:
    trial = np.array([[predictor.training_maximum for predictor in manifest.predictors]])
    try:
        graph = Graph(
            content,
            sizes=manifest.edges is not None,
            classes=bool(manifest.classes),
            occurrence=bool(manifest.occurrence),
        )
        outputs = graph.run(trial)
    except Exception as error:  # onnxruntime's errors have no base of their own
        raise InputError(
            f"{GRAPH_FILE} does not run on its own with the manifest's predictors: {error}"
        ) from None
    if manifest.occurrence and outputs.pop().shape != (1, 1):
        raise InputError(f"{GRAPH_FILE} does not give one column for {OCCURRENCE}")
    if any(output.shape != (1, len(manifest.classes) or 1) for output in outputs):
        raise InputError(f"{GRAPH_FILE} does not give one column for each of the classes")
    return graph
