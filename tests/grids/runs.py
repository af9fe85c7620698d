"""Made-up ensemble runs, and forecasts with chosen numbers. They forecast no real day."""

import numpy as np
import xarray as xr

from hailodds import predict_grid
from hailodds.grids.example import made_up_grid

START = np.datetime64("2000-05-20T12", "ns")


def write_run(folder, *, members=3, hours=range(48), rows=11, columns=14):
    """A file for each member and hour. Afternoons are warm, and each member peaks at its own."""
    air = made_up_grid(rows, columns, times=4)
    folder.mkdir(exist_ok=True)
    for member in range(members):
        for hour in hours:
            warmth = np.cos((hour - 9 - member % 3) * np.pi / 12)
            moment = air.isel(time=[(hour // 24 * 2 + member) % 4]).copy(deep=True)
            moment.t2m.values += 3 * warmth - 1
            moment.r2.values *= 1 - 0.08 * (member % 3)
            moment.r.values *= 0.8 + 0.2 * warmth
            time = [START + np.timedelta64(hour, "h")]
            moment = moment.assign_coords(time=time, number=member + 1)
            moment.to_netcdf(folder / f"mem{member + 1:02}.f{hour:03}.nc")
    return folder


def forecast_of(latitude, longitude, hours=(0,), **fields):
    """A forecast whose `fields` are given by time, member, latitude and longitude.

    A size of NaN makes the column stable, unless its status is given.
    """
    shape = np.broadcast_shapes(
        *map(np.shape, fields.values()), (len(hours), 1, len(latitude), len(longitude))
    )
    status = np.isnan(fields["expected_size_mm"]).astype(np.int8)
    usual = predict_grid(made_up_grid(3, 3, 1), model="sars-mlp")
    dims = ("valid_time", "number", "latitude", "longitude")
    variables = {
        name: (dims, np.broadcast_to(values, shape).copy(), usual.get(name, usual.p_coin).attrs)
        for name, values in ({"status": status, "mucape": 1000.0} | fields).items()
    }
    coordinates = {
        "valid_time": START + np.array(hours, "m8[h]"),
        "number": 1 + np.arange(shape[1]),
        "latitude": ("latitude", np.array(latitude, float), usual.latitude.attrs),
        "longitude": ("longitude", np.array(longitude, float), usual.longitude.attrs),
    }
    return xr.Dataset(variables, coordinates, usual.attrs)
