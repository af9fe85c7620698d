import os
import subprocess
import sys

import pytest

from hailodds import InputError
from hailodds.io.files import staged, write_text


def test_an_existing_file_is_replaced_only_when_asked(tmp_path):
    path = tmp_path / "out.txt"
    write_text(path, "first", overwrite=False)
    with pytest.raises(InputError, match="--overwrite"):
        write_text(path, "second", overwrite=False)
    assert path.read_text() == "first"
    write_text(path, "third", overwrite=True)
    assert path.read_text() == "third"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")

    def fail_halfway():
        with staged(path, overwrite=True) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.txt", "old")]


def test_overwriting_a_link_replaces_its_target_and_keeps_its_mode(tmp_path):
    target, link = tmp_path / "today.txt", tmp_path / "latest.txt"
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target.name)
    write_text(link, "new", overwrite=True)
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o640)


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="is a device or a pipe"):
        write_text(tmp_path / "pipe", "new", overwrite=True)


@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 143), ("SIGHUP", 129)])
def test_a_signal_leaves_no_scratch_folder(tmp_path, name, status):
    script = f"""
import pathlib, signal
from hailodds.io.files import staged
signal.signal(signal.{name}, signal.SIG_DFL)
with staged(pathlib.Path("out.txt"), overwrite=False) as draft:
    draft.write_text("half")
    signal.raise_signal(signal.{name})
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == status
    assert not list(tmp_path.iterdir())
