"""A stranger's file is answered, or refused before it can do harm."""

import io
import json
import shutil
from zipfile import ZIP_DEFLATED, ZipFile

import h5py
import pytest
import xarray as xr

from hailodds import InputError
from hailodds.errors import TooLargeError
from hailodds.limits import Limits
from hailodds.models.registry import Catalogue
from hailodds.server.calls import Call
from hailodds.server.routes.grid import _predict_grid
from tests.grids.samples import assert_same, reference, sample, saved
from tests.grids.writing_grib import as_grib


def answer(path, reply_format="netcdf", limits=None, **options):
    sink, accept = io.BytesIO(), f"application/{reply_format}"
    call = Call(
        b"", False, accept, options.items(), Catalogue.load(), limits or Limits(), file=path
    )
    _predict_grid(call, sink)
    return sink.getvalue()


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uploads")
    packed = {name: {"zlib": True} for name in sample().data_vars}
    return {
        "grib": as_grib(sample()[["t"]].isel(time=[0])),
        "netcdf3": saved(folder, sample(), format="NETCDF3_CLASSIC")[0].read_bytes(),
        "netcdf4": saved(folder, sample(), encoding=packed)[0].read_bytes(),
    }


@pytest.fixture
def upload(tmp_path, contents):
    (path := tmp_path / "body").write_bytes(contents["netcdf4"])
    return path


def test_netcdf_reply(upload, tmp_path):
    (reply := tmp_path / "reply.nc").write_bytes(answer(upload))
    assert_same(xr.load_dataset(reply))


def test_json_reply(upload):
    reply = json.loads(answer(upload, "json", at=[36.1, -96], explain=True))
    assert reply["made_up"]
    assert [each["time"] for each in reply["forecasts"]] == reply["times"]
    assert {field["name"] for field in reply["fields"]} == set(reference().data_vars)
    forecast = reply["forecasts"][1]
    size_mm = reference().expected_size_mm[1, 4, 7].item()
    assert forecast["expected_size_mm"] == pytest.approx(size_mm, abs=0.01)
    assert forecast["distance_km"] == 11.1
    assert len(forecast["analogs"]) == 10


def test_a_stable_place_has_predictors_and_no_figures(upload):
    forecast = json.loads(answer(upload, "json", at=[48, -110]))["forecasts"][0]
    assert (forecast["status"], forecast["expected_size_mm"]) == ("stable", None)
    assert forecast["predictors"]["mucape"] < 100


@pytest.mark.parametrize("kind", ["grib", "netcdf3", "netcdf4"])
@pytest.mark.parametrize("end", [30, 3000, -1])
def test_cut_short(upload, contents, kind, end):
    upload.write_bytes(contents[kind][:end])
    with pytest.raises(InputError, match="cut short or damaged"):
        answer(upload)


def test_damage_that_shows_only_in_the_values(upload):
    with h5py.File(upload) as file:
        offset = file["t"].id.get_chunk_info(0).byte_offset
    with upload.open("r+b") as file:
        file.seek(offset + 100)
        file.write(bytes(100))
    with pytest.raises(InputError, match="cut short or damaged"):
        answer(upload)


@pytest.mark.parametrize("kind", ["grib", "netcdf3", "netcdf4"])
def test_too_many_cells(upload, contents, kind):
    upload.write_bytes(contents[kind])
    with pytest.raises(TooLargeError, match="HAILODDS_MAX_CELLS"):
        answer(upload, limits=Limits(max_cells=2000))


def test_a_small_file_that_declares_a_vast_axis(upload):
    with h5py.File(upload, "r+") as file:
        file.create_dataset("vast", (10**12,), "f8", chunks=(1024,))
    with pytest.raises(TooLargeError):
        answer(upload)


def external_link(group, other):
    group["x"] = h5py.ExternalLink(other, "/t")


def external_storage(group, other):
    group.create_dataset("x", (16,), "u1", external=[(other, 0, 16)])


def virtual_data_set(group, other):
    layout = h5py.VirtualLayout((11,), "f4")
    layout[:] = h5py.VirtualSource(other, "latitude", (11,))
    group.create_virtual_dataset("x", layout)


@pytest.mark.parametrize("point", [external_link, external_storage, virtual_data_set])
@pytest.mark.parametrize("place", ["/", "/inner/group"])
def test_no_other_file_is_followed(upload, tmp_path, point, place):
    other = str(shutil.copy(upload, tmp_path / "other.nc"))
    with h5py.File(upload, "r+") as file:
        point(file.require_group(place), other)
    with pytest.raises(InputError, match="x' is a link, or keeps its values in another file"):
        answer(upload)


def test_a_zip_is_measured_and_vetted(upload, tmp_path):
    def zipped():
        with ZipFile(tmp_path / "download", "w", ZIP_DEFLATED) as archive:
            archive.write(upload, "data.nc")
        return tmp_path / "download"

    assert json.loads(answer(zipped(), "json"))["times"]
    with pytest.raises(TooLargeError, match="bytes once unpacked"):
        answer(zipped(), limits=Limits(max_grid_bytes=upload.stat().st_size - 1))
    with h5py.File(upload, "r+") as file:
        external_link(file, str(tmp_path / "other.nc"))
    with pytest.raises(InputError, match="is a link"):
        answer(zipped())


def test_zarr_and_other_files_are_refused(upload, tmp_path):
    (store := tmp_path / "store").mkdir()
    (store / ".zgroup").write_text('{"zarr_format": 2}')
    shutil.move(shutil.make_archive(store, "zip", store), upload)
    with pytest.raises(InputError, match="Zarr cannot be uploaded"):
        answer(upload)
    upload.write_text(str(tmp_path / "other.nc"))
    with pytest.raises(InputError, match="not GRIB or NetCDF"):
        answer(upload)
