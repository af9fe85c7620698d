import hashlib
import json
import shutil
from importlib.resources import files

import onnx
import pytest

import hailodds
from hailodds.errors import BundleError
from hailodds.models.registry import Catalogue
from tests.cases import DODGE_CITY


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(str(files("hailodds_models") / "sars-lda"), tmp_path / "mine")


def edit_manifest(bundle, **fields):
    path = bundle / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def test_a_bundle_is_served_under_its_folders_name(bundle):
    assert list(Catalogue.load(bundle.parent).models)[-1] == "mine"
    reply = hailodds.predict([DODGE_CITY], model=bundle)
    assert reply["model"] == "mine"
    manifest = (bundle / "manifest.json").read_bytes()
    assert reply["bundle_sha256"] == hashlib.sha256(manifest).hexdigest()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"format_version": 4}, "format version 4 is newer than 3"),
        ({"graph_sha256": "0" * 64}, "does not match the checksum"),
        ({"classes": ["a", "b", "c"]}, "must name every class"),
        ({"edges": None}, "go together"),
        ({"predictors": "mucape"}, "predictors: "),
    ],
)
def test_a_bad_manifest_is_named(bundle, fields, message):
    edit_manifest(bundle, **fields)
    with pytest.raises(BundleError, match=f"bundle mine: .*{message}"):
        Catalogue.load(bundle.parent)


@pytest.mark.parametrize("name", ["manifest.json", "model.onnx"])
@pytest.mark.parametrize("damage", ["cut short", "absent"])
def test_a_damaged_file_is_named(bundle, name, damage):
    path = bundle / name
    if damage == "absent":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(BundleError, match=f"bundle mine: .*{name}"):
        Catalogue.load(bundle.parent)


def test_a_manifest_that_does_not_fit_its_graph_is_refused(bundle):
    predictors = json.loads((bundle / "manifest.json").read_text())["predictors"]
    edit_manifest(bundle, predictors=predictors[1:], reference_cases=None)
    with pytest.raises(BundleError, match="does not run"):
        Catalogue.load(bundle.parent)


def test_tensors_outside_the_graph_are_refused(bundle, monkeypatch):
    path = bundle / "model.onnx"
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="w", size_threshold=0)
    assert (bundle / "w").stat().st_size > 0
    edit_manifest(bundle, graph_sha256=hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.chdir(bundle)
    with pytest.raises(BundleError, match="does not run on its own"):
        Catalogue.load(bundle.parent)


@pytest.mark.parametrize("name", ["sars-mlp", "sars-supercell"])
def test_a_shipped_name_is_not_shadowed(bundle, name):
    bundle.rename(bundle.with_name(name))
    with pytest.raises(BundleError, match="a shipped model has that name"):
        Catalogue.load(bundle.parent)


def test_naming_a_bundle_in_place_of_its_parent_says_so(bundle):
    with pytest.raises(BundleError, match="name the folder that holds it"):
        Catalogue.load(bundle)
