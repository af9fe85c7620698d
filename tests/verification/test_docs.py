"""The manual keeps up with the code."""

import doctest
import inspect
import re

from pydantic import BaseModel

import hailodds
from hailodds.verification import results
from hailodds.verification.api import catalogue
from hailodds.verification.schemas import TableVerifyOptions, VerifyRequest
from tests.verification.helpers import ALL_KINDS, request_of, verify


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


def test_every_field_is_described():
    models = [each for each in vars(results).values() if isinstance(each, type(BaseModel))]
    for model in (*models, VerifyRequest, TableVerifyOptions):
        assert all(field.description for field in model.model_fields.values()), model


def test_the_example_in_the_help_runs():
    names = {"verify": hailodds.verify}
    example = doctest.DocTestParser().get_doctest(hailodds.verify.__doc__, names, "help", None, 0)
    outcome = doctest.DocTestRunner().run(example)
    assert (outcome.failed, bool(outcome.attempted)) == (0, True)
