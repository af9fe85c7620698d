"""Reading a user's table."""

import numpy as np
import pytest

from hailodds import InputError
from tests.training.helpers import read

TABLE = """id,day,site,shear_0_6km,size
7,10,DDC,36,1.5
8,9,OUN,18,0.75
9,10,AMA,,2.75
"""


def test_sizes_units_and_groups():
    units = {"size": "in", "shear_0_6km": "km/h"}
    data = read(TABLE, target="size", edges=[38.1, 60], group=["day"], units=units)
    assert data.predictors == ["shear_0_6km"]
    assert data.units == {"shear_0_6km": "m/s"}
    assert data.values[:, 0] == pytest.approx([10, 5, np.nan], nan_ok=True)
    assert data.sizes_mm.tolist() == [38.1, 19.05, 69.85]
    assert data.labels.tolist() == [1, 0, 2]  # an edge belongs to the class above it
    assert data.groups.tolist() == [1, 0, 1]  # 9 sorts before 10
    assert len(data.complete()) == 2
    assert data.complete().notes == (
        "not predictors, since they are not numbers: site",
        "shear_0_6km is missing in 1 row (1 empty): line 4",
        "left out 1 case with a missing value: shear_0_6km (1)",
    )


def test_a_european_spreadsheet_reads_the_same():
    saved = "Hail cases\r\n\r\n" + TABLE.replace(",", ";").replace(".", ",").replace("size", "Size")
    clean, other = (
        read(text, target="size", edges=[30], units={"size": "in"}) for text in (TABLE, saved)
    )
    np.testing.assert_equal(vars(other) | {"notes": ()}, vars(clean) | {"notes": ()})


def test_spellings_of_one_label_are_one_class():
    data = read("x,kind\n1,hail\n2,Hail \n3,rain\n4,NA\n", target="kind")
    assert (data.classes, data.labels.tolist()) == (["hail", "rain"], [0, 0, 1, -1])
    data = read("x,kind\n1,10\n2,2.0\n3,2\n4,-999\n", target="kind", missing=[-999])
    assert (data.classes, data.labels.tolist()) == (["2", "10"], [1, 0, 0, -1])


def test_classes_give_the_order():
    data = read("x,kind\n1,large\n2,Small\n", target="kind", classes=["small", "large"])
    assert data.labels.tolist() == [1, 0]


def test_a_likely_sentinel_is_pointed_out_and_left_out():
    text = "x,kind\n-999,a\n2,b\n"
    assert "-999 is taken to mean missing" in read(text, target="kind").notes[0]
    assert np.isnan(read(text, target="kind").values[0, 0])
    assert np.isnan(read(text, target="kind", missing=[-999]).values[0, 0])


def test_typeset_numbers_are_predictors_and_dates_are_not():
    data = read(
        "date,iso,x,kind\n23.05.1995,1995-05-23,−9.6,a\n1.6.2001,2001-06-01,−1e1,b\n", target="kind"
    )
    assert (data.predictors, data.values.tolist()) == (["x"], [[-9.6], [-10]])


def test_the_row_numbers_that_pandas_writes_are_no_predictor():
    assert read(",x,kind\n0,5,a\n1,6,b\n", target="kind").predictors == ["x"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,t\n1,a\n2,b\n3o,a\n", {}, "line 4, x: '3o' is not a number"),
        ("x,t\n1,a\ninf,b\n2,b\n", {}, "line 3, x: inf is impossible"),
        ('x,y,t\n"1,200.5",1,a\n"3,400.5",2,b\n', {}, "line 2, x: .*no thousands separators"),
        ("x,y,t\n(9.6),1,a\n(10.8),2,b\n", {}, "line 2, x: '.9.6.' is not a number"),
        ("x,t\n1,a\n2,a\n", {}, "at least two classes"),
        ("x\\y,t\n1,a\n2,b\n", {}, "rename x.y: a predictor's name"),
        ("x,t\n", {}, "a header but no rows"),
        ("x,t\nu,a\nv,b\n", {}, "no other column of numbers"),
        ("x,t\n1,a\n2,c\n", {"classes": ["a", "b"]}, "line 3, t: 'c' is not one of --classes"),
        ("x,t\n1,20\n2,-9\n", {"edges": [30]}, "line 3, t: -9 is impossible"),
        ("x,t\n1,a\n2,b\n", {"predictors": ["x", "T"]}, "T cannot be a predictor"),
        ("x,t\n1,a\n2,b\n", {"units": {"z": "kt"}}, "'z' is not in use"),
        ("t500,t\n263,a\n2,b\n", {"units": {"t500": "C"}}, "line 2, t500: 263 is impossible"),
        ("x,t\n" + "".join(f"1,{n}\n" for n in range(60)), {}, "if they are sizes, give --edges"),
    ],
)
def test_faults_are_named(text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, target="t", **options)
