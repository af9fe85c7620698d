"""The generated pages are those of today's code."""

from scripts.reference import files


def test_the_committed_files_are_up_to_date():
    stale = [file.name for file, text in files().items() if file.read_text("utf-8") != text]
    assert not stale, "run make reference"
