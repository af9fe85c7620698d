"""The manual keeps up with the code."""

import doctest
import inspect
import re
from pathlib import Path

from pydantic import BaseModel

import hailodds
from hailodds.plots.diagrams import DIAGRAMS
from hailodds.verification import results
from hailodds.verification.api import catalogue
from hailodds.verification.schemas import TableVerifyOptions, VerifyRequest
from scripts.reference import manual
from tests.verification.helpers import ALL_KINDS, request_of, verify

DOCS = Path(__file__).resolve().parents[2] / "docs"


def test_the_catalogue_has_exactly_the_scores_that_replies_have():
    reports = [verify(**request_of(kind)) for kind in ALL_KINDS]
    named = {name for each in reports for name in hailodds.scores_table(each)["score"]}
    assert set(catalogue().scores) == named


def test_help_shows_every_option_and_kind():
    keywords = set(inspect.signature(hailodds.verify).parameters) - {"misspelled"}
    fields = {*VerifyRequest.model_fields, *TableVerifyOptions.model_fields}
    assert keywords == fields | {"data", "against", "scheduler"}
    assert keywords <= set(re.findall(r"^ +(\w+): ", hailodds.verify.__doc__, re.MULTILINE))
    assert all(kind in hailodds.verify.__doc__ for kind in catalogue().kinds)


def test_the_page_of_scores_is_written_from_the_definitions():
    assert (DOCS / "scores.md").read_text(encoding="utf-8") == manual() + "\n"


def test_every_diagram_is_in_the_manual():
    page = (DOCS / "diagrams.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| `([a-z-]+)` \|.+\|.+\|.+\|$", page, re.MULTILINE) == list(DIAGRAMS)


def test_every_option_and_reply_field_is_in_the_manual():
    page = (DOCS / "verification.md").read_text(encoding="utf-8")
    names = {*VerifyRequest.model_fields, *results.Report.model_fields, *results.Event.model_fields}
    names -= {"sources"}  # never in a reply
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
