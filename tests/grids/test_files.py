"""Each format, and several files as one data set."""

import shutil
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

from hailodds import predict_grid
from hailodds.grids import chunks as blocks
from hailodds.io.detect import recognise_grid
from tests.grids.samples import SURFACE, assert_same, in_unit, reference, refusal, sample, saved
from tests.grids.writing_grib import as_grib, fields_of, lambert, message, regular


def coarse():
    """One time and few levels, for GRIB's fields are slow to write."""
    return sample().isel(time=[0], level=slice(None, None, 2))


def written(path, content):
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA", "NETCDF4"])
def test_netcdf(tmp_path, kind):
    assert_same(predict_grid(saved(tmp_path, sample(), format=kind, engine="netcdf4")[0]))


def test_packed_integers(tmp_path):
    packing = {"dtype": "int16", "scale_factor": 0.002, "add_offset": 260, "_FillValue": -32767}
    assert_same(predict_grid(saved(tmp_path, sample(), encoding={"t": packing})))


@pytest.mark.parametrize("version", [2, 3])
def test_zarr(tmp_path, version):
    store = tmp_path / "store"
    sample().to_zarr(store, zarr_format=version, consolidated=False)
    assert_same(predict_grid(store if version == 2 else shutil.make_archive(store, "zip", store)))


@pytest.mark.parametrize("edition", [1, 2])
def test_grib(tmp_path, edition):
    air = coarse().drop_vars(["r2", "orog"])
    path = written(tmp_path / "model", b"HEADING\r\r\n" + as_grib(air, edition=edition))
    result = predict_grid(path)
    assert_same(result, predict_grid(air))
    assert result.valid_time == np.datetime64("2000-05-20T18")
    assert list(tmp_path.iterdir()) == [path]  # no index file


def test_ecmwf_puts_its_2_m_fields_at_the_surface(tmp_path):
    air = coarse().drop_vars(["r2", "orog"])
    fields = [*fields_of(air.isel(time=0)), ({"shortName": "t"}, air.t2m.values + 20)]
    ground = {"typeOfLevel": "surface", "level": 0}
    content = b"".join(
        message(
            regular(air) | own | (ground if own.get("level", 0) <= 10 else {}), values, edition=1
        )
        for own, values in fields
    )
    assert_same(predict_grid(written(tmp_path / "era5", content)), predict_grid(air))


def test_grib_steps_in_blocks(tmp_path, monkeypatch):
    """With blocks smaller than a level, each level goes through a level cache."""
    air = sample().isel(level=slice(None, None, 2))
    expected = predict_grid(air, model="sars-mlp")  # which does not mind that the places differ
    monkeypatch.setattr(blocks, "BLOCK_COLUMNS", 50)
    monkeypatch.setattr(blocks, "CACHE_VALUES", 500)
    keys = lambert(11, 14)
    paths = [written(tmp_path / f"f{n}", as_grib(air.isel(time=[n]), **keys)) for n in (1, 0)]
    result = predict_grid(paths, model="sars-mlp")
    assert_same(result, expected)
    assert result.status.dims == ("step", "y", "x")
    np.testing.assert_array_equal(result.valid_time, air.time)
    assert result.crs.grid_mapping_name == "lambert_conformal_conic"
    np.testing.assert_allclose(np.diff(result.x), keys["DxInMetres"], atol=1)


def test_grib_members(tmp_path):
    air = coarse().drop_vars(SURFACE)
    ensemble = {"productDefinitionTemplateNumber": 1}
    paths = [
        written(tmp_path / f"m{n}", as_grib(air.assign(t=air.t + n), **ensemble, number=n))
        for n in (0, 1)
    ]
    warming = predict_grid(paths).t500.diff("number")
    np.testing.assert_allclose(warming, 1, atol=1e-3)
    alone = written(tmp_path / "alone", as_grib(air))
    assert "alone is deterministic, and m1 has members" in refusal([*paths, alone])


def test_compressed_levels_in_blocks(tmp_path, monkeypatch):
    expected = reference()
    monkeypatch.setattr(blocks, "BLOCK_COLUMNS", 50)
    encoding = {name: {"zlib": True, "chunksizes": (1, 1, 11, 14)} for name in ("t", "u")}
    assert_same(predict_grid(saved(tmp_path, sample(), encoding=encoding)), expected)


SPLITS = {
    "by time": lambda air: [air.isel(time=[1]), air.isel(time=[0])],
    "by single time": lambda air: [air.isel(time=1), air.isel(time=0)],
    "by variable": lambda air: [air[["t", "gh"]], air.drop_vars(["t", "gh"])],
    "by level": lambda air: [air.isel(level=slice(1, None)), air.drop_vars(SURFACE).isel(level=0)],
    "by alternate levels": lambda air: [
        air.isel(level=slice(0, None, 2)),
        air.drop_vars(SURFACE).isel(level=slice(1, None, 2)),
    ],
    "by time, with shuffled levels": lambda air: [
        air.isel(time=[time], level=np.random.default_rng(0).permutation(16)) for time in (0, 1)
    ],
    "as the Climate Data Store does": lambda air: [
        air.drop_vars([*SURFACE, "gh"]).assign(z=in_unit(air.gh * 9.80665, "m2 s-2")),
        air[SURFACE]
        .drop_vars("orog")
        .assign(z=in_unit(air.orog * 9.80665, "m2 s-2").expand_dims(time=air.time))
        .rename(time="valid_time"),
    ],
}


@pytest.mark.parametrize("split", SPLITS)
def test_several_files(tmp_path, split):
    assert_same(predict_grid(saved(tmp_path, *SPLITS[split](sample()))))


def zipped(path, *files):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for number, file in enumerate(files):
            archive.write(file, f"{number}/data{file.suffix}")
    return path


def test_a_zip_from_the_climate_data_store(tmp_path):
    files = saved(tmp_path, *SPLITS["as the Climate Data Store does"](sample()))
    licence = written(tmp_path / "licence.txt", b"CC BY")
    assert_same(predict_grid(zipped(tmp_path / "download", licence, *files)))
    assert recognise_grid(zipped(tmp_path / "text", licence)) is None
    broken = written(tmp_path / "broken.nc", bytes(99))
    assert "holds 'data.nc', which is not" in refusal(zipped(tmp_path / "a", *files, broken))


def test_a_zip_of_grib(tmp_path):
    halves = (coarse()[["t", "gh"]], coarse().drop_vars(["t", "gh"]))
    files = [written(tmp_path / str(n), as_grib(half)) for n, half in enumerate(halves)]
    assert_same(predict_grid(zipped(tmp_path / "both", *files)), predict_grid(coarse()))


MISFITS = {
    "overlap": lambda air: [air, air.isel(time=[1])],
    "overlap or": lambda air: [air.isel(time=[0]), air.isel(time=[1]), air.isel(time=[1])],
    "sp is not given for every time": lambda air: [
        air.drop_vars(SURFACE).isel(time=0),
        air[SURFACE].isel(time=1),
    ],
    "sp is on another grid": lambda air: [
        air.drop_vars(SURFACE),
        air[SURFACE].isel(latitude=slice(None, None, -1)),
    ],
    "different units": lambda air: [
        air.isel(time=[0]),
        air.assign(t=in_unit(air.t - 273.15, "C")).isel(time=[1]),
    ],
}


@pytest.mark.parametrize("words", MISFITS)
def test_files_that_do_not_fit(tmp_path, words):
    assert words in refusal(saved(tmp_path, *MISFITS[words](sample())))


def test_text_is_no_grid(tmp_path):
    path = written(tmp_path / "a.grib2", b"Notes on GRIB files\n")
    assert recognise_grid(path) is None
    assert "is not GRIB, NetCDF or Zarr" in refusal(path)
