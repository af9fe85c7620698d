"""The example bodies in the OpenAPI schema. A test sends each one."""

_DODGE_CITY = {
    "id": "DDC",
    "mucape": 4181,
    "mu_mixing_ratio": 15.3,
    "t500": -9.6,
    "lapse_700_500": 7.5,
    "lapse_500_300": 7.1,
    "shear_0_3km": 23.4,
    "shear_0_6km": 19.4,
    "shear_0_9km": 26.8,
    "srh_0_3km": 325,
}

PREDICT = {
    "one case": {"cases": [_DODGE_CITY]},
    "own priors, and shear in knots": {
        "model": "sars-lda",
        "priors": {"coin": 0.5, "golf_ball": 0.3, "baseball": 0.2},
        "units": {"shear_0_6km": "kt"},
        "cases": [_DODGE_CITY | {"shear_0_6km": 37.7}],
    },
}
COLUMNS = {
    "two cases": {
        "columns": {name: [value, value] for name, value in _DODGE_CITY.items()}
        | {"id": ["DDC", "with less CAPE"], "mucape": [4181, 1500]}
    }
}
SOUNDING = {
    "an idealised profile": {
        "pressure_hpa": [970, 925, 850, 700, 600, 500, 400, 300, 250, 200, 150],
        "height_m": [350, 770, 1510, 3150, 4410, 5850, 7530, 9590, 10830, 12280, 14080],
        "temperature_c": [30, 26, 20, 10, 0, -10, -22, -38, -47, -56, -62],
        "dewpoint_c": [21, 19, 15, -2, -12, -25, -38, -52, None, None, None],
        "wind_direction_deg": [160, 175, 200, 230, 240, 250, 255, 260, 260, 260, 260],
        "wind_speed_m_s": [7, 11, 14, 17, 20, 24, 28, 32, 34, 33, 26],
    }
}
VERIFY = {
    "multiclass": {
        "kind": "multiclass",
        "classes": ["small", "medium", "large"],
        "edges": [35, 60],
        "forecasts": [
            [0.8, 0.15, 0.05],
            [0.5, 0.4, 0.1],
            [0.2, 0.5, 0.3],
            [0.1, 0.3, 0.6],
            [0.6, 0.3, 0.1],
            [0.3, 0.3, 0.4],
        ],
        "observations": [22, 44, 51, 70, 25, 64],
    },
    "binary": {
        "kind": "binary",
        "forecasts": [0.1, 0.3, 0.7, 0.9, 0.6, 0.2],
        "observations": [0, 0, 1, 1, 0, 1],
        "cost_loss": 0.2,
    },
    "ensemble": {
        "kind": "ensemble",
        "forecasts": [[20, 25, 40], [30, 45, 50], [15, 20, 25], [40, 60, 70]],
        "observations": [22, 51, 19, 44],
        "threshold": 35,
    },
    "quantile": {
        "kind": "quantile",
        "levels": [0.1, 0.5, 0.9],
        "forecasts": [[20, 25, 40], [30, 45, 50], [15, 20, 25], [40, 60, 70]],
        "observations": [22, 51, 19, 44],
    },
    "field": {
        "kind": "field",
        "forecasts": [[[0, 30, 0], [0, 0, 0], [0, 0, 0]]],
        "observations": [[[0, 0, 0], [0, 40, 0], [0, 0, 0]]],
        "threshold": 25,
        "windows": [1, 3],
    },
    "two systems": {
        "kind": "continuous",
        "systems": {"new": [25, 45, 20, 50], "old": [30, 35, 30, 35]},
        "observations": [22, 51, 19, 44],
    },
    "Finley's tornado forecasts of 1884": {
        "kind": "table",
        "classes": ["tornado", "none"],
        "counts": [[28, 23], [72, 2680]],
    },
}
