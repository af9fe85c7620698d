"""What the commands do with users' files, and with their names."""

import pytest
from typer.testing import CliRunner

from hailodds.cli.main import app

VERIFY = ["verify", "--kind", "continuous", "--forecasts", "f", "--observations", "o"]


@pytest.mark.parametrize("command", [["predict"], VERIFY])
def test_an_input_is_not_overwritten(tmp_path, command):
    (path := tmp_path / "a.csv").write_text("f,o\n1,2\n")
    result = CliRunner().invoke(app, [*command, str(path), "--output", str(path), "--overwrite"])
    assert "would replace an input" in result.stderr
    assert path.read_text() == "f,o\n1,2\n"


@pytest.mark.parametrize("command", [["predict"], VERIFY, ["grid", "--at", "35,-97"]])
def test_control_characters_in_a_files_name_are_escaped(tmp_path, command):
    (path := tmp_path / "a\x1b]0;title\x07\x9b.csv").write_text("nothing\n")
    result = CliRunner().invoke(app, [*command, str(path)], color=True)
    assert r"a\x1b]0;title\x07\x9b.csv" in result.stderr
    assert result.stderr.replace("\n", "").isprintable()
