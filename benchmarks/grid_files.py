"""Large model files, made from the made-up grid. They measure cost, and forecast nothing."""

import eccodes
import netCDF4
import numpy as np
from scipy.ndimage import zoom

from hailodds.grids.example import made_up_grid
from hailodds.grids.grib_messages import fields_in
from tests.grids.writing_grib import SURFACES, fields_of, lambert, message

HRRR_SHAPE = (1059, 1799)
LEVELS_HPA = (1013, *range(1000, 49, -25))  # HRRR's 40


def _fields(shape):
    """One time, enlarged field by field, with some noise so that it packs as weather does."""
    random = np.random.default_rng(0)
    noise = random.normal(size=shape).astype(np.float32)
    for keys, values in fields_of(made_up_grid(times=1, levels_hpa=LEVELS_HPA).isel(time=0)):
        down, across = (
            zoom(np.eye(n), (size / n, 1), order=1)
            for n, size in zip(values.shape, shape, strict=True)
        )
        yield keys, down @ values @ across.T + 0.003 * values.std() * noise


def write_grib(path, shape, packing):
    """GRIB 2 on a Lambert grid."""
    with path.open("wb") as file:
        for keys, values in _fields(shape):
            file.write(message(lambert(*shape) | keys, values, bits=12, packing=packing))


def copy_grib(source, path, step_hours):
    """The same fields, as a later step."""
    with path.open("wb") as file:
        for field in fields_in(source):
            with field.opened() as header:
                header.set("step", step_hours)
                file.write(eccodes.codes_get_message(header.handle))


def write_netcdf(path, shape, times):
    """NetCDF 4, uncompressed, with every time in the one file."""
    small = made_up_grid(times=1, levels_hpa=LEVELS_HPA)
    names = {short_name: name for name, (short_name, *_) in SURFACES.items()}
    axes = {
        "time": (np.arange(times), "hours since 2000-05-20 18:00"),
        "level": (LEVELS_HPA, "hPa"),
        "latitude": (np.linspace(28, 48, shape[0]), "degrees_north"),
        "longitude": (np.linspace(-110, -84, shape[1]), "degrees_east"),
    }
    with netCDF4.Dataset(path, "w") as file:
        file.set_fill_off()
        for name, (values, unit) in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name).units = unit
            file[name][:] = values
        for name, variable in small.data_vars.items():
            dims = [dim for dim in axes if dim != "level" or dim in variable.dims]
            file.createVariable(name, "f4", dims).units = variable.units
        for keys, values in _fields(shape):
            name = names.get(keys["shortName"], keys["shortName"])
            level = () if name in SURFACES else (LEVELS_HPA.index(keys["level"]),)
            for time in range(times):
                file[name][time, *level] = values
