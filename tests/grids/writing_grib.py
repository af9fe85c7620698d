"""Writing the made-up grid as GRIB, with ecCodes, for tests and benchmarks."""

import re

import eccodes
import numpy as np

SURFACES = {
    "sp": ("sp", "surface", 0),
    "orog": ("orog", "surface", 0),
    "t2m": ("2t", "heightAboveGround", 2),
    "r2": ("2r", "heightAboveGround", 2),
    "u10": ("10u", "heightAboveGround", 10),
    "v10": ("10v", "heightAboveGround", 10),
}


def regular(dataset):
    """The keys of the data set's own grid."""
    latitude, longitude = dataset.latitude.values.tolist(), dataset.longitude.values.tolist()
    return {
        "Ni": len(longitude),
        "Nj": len(latitude),
        "jScansPositively": 1,
        "latitudeOfFirstGridPointInDegrees": latitude[0],
        "latitudeOfLastGridPointInDegrees": latitude[-1],
        "longitudeOfFirstGridPointInDegrees": longitude[0] % 360,
        "longitudeOfLastGridPointInDegrees": longitude[-1] % 360,
        "iDirectionIncrementInDegrees": longitude[1] - longitude[0],
        "jDirectionIncrementInDegrees": latitude[1] - latitude[0],
    }


def lambert(rows, columns):
    """The keys of HRRR's projection and corner, with cells that make up about its area."""
    cell_m = round(3000 * 1799 / columns)
    return {
        "gridDefinitionTemplateNumber": 30,
        "shapeOfTheEarth": 6,
        "Nx": columns,
        "Ny": rows,
        "jScansPositively": 1,
        "latitudeOfFirstGridPointInDegrees": 21.138123,
        "longitudeOfFirstGridPointInDegrees": 237.280472,
        **dict.fromkeys(("LaDInDegrees", "Latin1InDegrees", "Latin2InDegrees"), 38.5),
        "LoVInDegrees": 262.5,
        "DxInMetres": cell_m,
        "DyInMetres": cell_m,
    }


def fields_of(moment):
    """The keys and values of each field of one time."""
    for name, variable in moment.data_vars.items():
        if name in SURFACES:
            short_name, level_type, level = SURFACES[name]
            keys = {"typeOfLevel": level_type, "level": level, "shortName": short_name}
            yield keys, variable.values
            continue
        for level, values in zip(moment.level.values, variable.values, strict=True):
            yield {"typeOfLevel": "isobaricInhPa", "level": int(level), "shortName": name}, values


def message(keys, values, *, edition=2, bits=24, packing=None):
    handle = eccodes.codes_grib_new_from_samples(f"regular_ll_pl_grib{edition}")
    if packing:
        eccodes.codes_set(handle, "packingType", packing)
    for key, value in {"dataDate": 20000520, "dataTime": 1800, **keys}.items():
        eccodes.codes_set(handle, key, value)
    eccodes.codes_set(handle, "bitsPerValue", bits)
    eccodes.codes_set_values(handle, np.ravel(values).astype(np.float64))
    content = eccodes.codes_get_message(handle)
    eccodes.codes_release(handle)
    return content


def as_grib(dataset, *, edition=2, **keys):
    """Each time as a step of one run. `keys` replace the grid's, or add to every field's."""
    grid = {} if "Nx" in keys else regular(dataset)
    hours = (dataset.time.values - np.datetime64("2000-05-20T18")) // np.timedelta64(1, "h")
    return b"".join(
        message({**grid, **keys, "step": int(step), **own}, values, edition=edition)
        for number, step in enumerate(hours)
        for own, values in fields_of(dataset.isel(time=number))
    )


def sections_of(content):
    """A GRIB 2 message's sections from 1 to 7, by number."""
    sections, at = {}, 16
    while at < len(content) - 4:
        size = int.from_bytes(content[at : at + 4])
        sections[content[at + 4]] = content[at : at + size]
        at += size
    return sections


def together(messages, *, share_bitmap=False):
    """Messages of one grid as a single one, as NCEP sends u and v."""
    body = messages[0][16:-4]
    for sections in map(sections_of, messages[1:]):
        bitmap = b"\0\0\0\x06\x06\xfe" if share_bitmap else sections[6]
        body += sections[4] + sections[5] + bitmap + sections[7]
    return messages[0][:8] + (len(body) + 20).to_bytes(8) + body + b"7777"


def damaged(content, count, seed=0):
    """Copies in which a few bytes of one message's header are changed."""
    random = np.random.default_rng(seed)
    starts = [found.start() for found in re.finditer(rb"GRIB...[\x01\x02]", content, re.S)]
    for start in random.choice(starts, count):
        copy = bytearray(content)
        for at in start + random.integers(210, size=random.integers(1, 4)):
            copy[at] = random.choice(
                [0, 255, copy[at] ^ 2 ** random.integers(8), random.integers(256)]
            )
        yield bytes(copy)
