"""The manual keeps up with the code."""

import doctest
import re
from pathlib import Path

from pydantic import BaseModel

import hailodds
from hailodds.operations.verify_schemas import TableVerifyOptions, VerifyRequest
from hailodds.verification import results
from tests.verification.helpers import CASE_KINDS, request_of, verify

DOCS = Path(__file__).resolve().parents[2] / "docs"


def test_every_score_has_a_formula_range_perfect_value_and_synonyms():
    reports = [verify(**request_of(kind)) for kind in CASE_KINDS]
    parts = [part for report in reports for part in (report, *report.events.values())]
    page = (DOCS / "scores.md").read_text(encoding="utf-8").replace(r"\|", "")
    documented = re.findall(r"^\| `(\w+)` (?:\| [^|]+ ){4}\|$", page, re.MULTILINE)
    assert set(documented) == {name for part in parts for name in part.scores}


def test_every_option_and_reply_field_is_in_the_manual():
    page = (DOCS / "verification.md").read_text(encoding="utf-8")
    names = {*VerifyRequest.model_fields, *results.Report.model_fields, *results.Event.model_fields}
    assert not names - set(re.findall(r"`(\w+)`", page))


def test_every_field_is_described():
    models = [each for each in vars(results).values() if isinstance(each, type(BaseModel))]
    for model in (*models, VerifyRequest, TableVerifyOptions):
        assert all(field.description for field in model.model_fields.values()), model


def test_the_python_examples_run():
    parser, runner = doctest.DocTestParser(), doctest.DocTestRunner()
    for text in ((DOCS / "verification.md").read_text(encoding="utf-8"), hailodds.verify.__doc__):
        example = parser.get_doctest(text, {"verify": hailodds.verify}, "example", None, 0)
        outcome = runner.run(example)
        assert (outcome.failed, bool(outcome.attempted)) == (0, True)
