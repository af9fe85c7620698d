"""Tables and progress on a terminal, and in a log."""

from hailodds.render.html import Section, TextTable
from hailodds.render.terminal import print_sections, progress, reading


def test_numbers_line_up_on_the_right_and_detail_is_left_to_the_page(capsys):
    scores = TextTable("", ["Method", "RPSS"], [["[b]a", "0.1"], ["b\x1b[2J", "-10.25"]])
    detail = TextTable("Detail", ["Method"], [["hidden"]], folded=True)
    print_sections([Section("Skill", warnings=["few cases"], tables=[scores, detail])])
    title, note, _, header, _, *rows = capsys.readouterr().out.strip().splitlines()
    assert (title, note) == ("Skill", "note: few cases")
    assert [row.split() for row in rows] == [["[b]a", "0.1"], [r"b\x1b[2J", "-10.25"]]
    assert {len(row.rstrip()) for row in rows} == {len(header.rstrip())}


def test_a_quick_job_leaves_no_progress_in_a_log(capsys):
    with progress("Folds", 3) as advance:
        advance()
        advance(2)
    assert capsys.readouterr().err.strip() == ""


def test_a_large_file_is_read_whole_behind_its_bar(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    (path := tmp_path / "large").write_bytes(content := b"1,2\n" * 2**20)
    with reading(path, progress=True) as stream:
        assert stream.read() == content
    assert "Reading" in capsys.readouterr().err
