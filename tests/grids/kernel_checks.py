"""Holding the kernel to the sounding path."""

import numpy as np
import pytest

# The kernel reads its adiabats from a table, which is worth a few hundredths of a per cent.
TOLERANCES = {"mucape": 1.5, "srh_0_3km": 0.02}


def stacked(profiles):
    """Six fields of columns by levels, with NaN above the top of the shorter profiles."""
    fields = np.full((6, len(profiles), max(len(each.height_m) for each in profiles)), np.nan)
    for column, each in enumerate(profiles):
        air = each.pressure_hpa, each.height_m, each.temperature_c, each.dewpoint_c
        fields[:, column, : len(each.height_m)] = *air, each.u_m_s, each.v_m_s
    return fields


def assert_kernel_agrees(analyses):
    kernel = pytest.importorskip("hailodds.grids.kernel")
    found = kernel.column_predictors(
        kernel.Air(*stacked([each.profile for each in analyses])),
        southern=[each.air.southern for each in analyses],
    )
    for name, values in zip(kernel.NAMES, found.predictors.T, strict=True):
        expected = [each.predictors[name] for each in analyses]
        assert values == pytest.approx(expected, abs=TOLERANCES.get(name, 0.003)), name
    assert found.ship == pytest.approx([each.ship for each in analyses], abs=0.003)
    lifted = [each.air.most_unstable.parcel for each in analyses]
    rises = np.array([each.cape > 1 for each in lifted])
    assert found.mucin[rises] == pytest.approx(np.array([p.cinh for p in lifted])[rises], abs=0.5)
    assert np.isnan(found.mucin[found.predictors[:, 0] == 0]).all()
    assert found.status.tolist() == [int(each.stable) for each in analyses]
