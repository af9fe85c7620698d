"""The manual's commands and Python examples give the output that it shows."""

import doctest
import re
import shlex
import shutil

import pytest
from typer.testing import CliRunner

from hailodds.cli.main import app
from tests.cases import ROOT

PAGES = ["for-forecasters", "for-scientists", "forecasting", "outlooks", "verification"]


def commands_of(page):
    """Each command of a console block, with the output under it."""
    for block in re.findall(r"```console\n(.*?)```", page.replace("\\\n", ""), re.DOTALL):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, shown = step.partition("\n")
            yield shlex.split(command), shown


@pytest.mark.parametrize("name", PAGES)
def test_a_page_shows_real_output(name, tmp_path, monkeypatch):
    page = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
    commands = list(commands_of(page))
    python = doctest.DocTestParser().get_doctest(page, {}, name, None, 0)
    assert commands or python.examples
    monkeypatch.chdir(tmp_path)
    for (program, *arguments), shown in commands:
        if program == "cp":
            shutil.copy(ROOT / arguments[0], arguments[1])
            continue
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        printed = " ".join(result.output.split())
        for passage in shown.split("…"):
            assert " ".join(passage.split()) in printed
    assert doctest.DocTestRunner().run(python).failed == 0
