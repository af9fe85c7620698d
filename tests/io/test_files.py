import os
import subprocess
import sys
from contextlib import suppress

import pytest

from hailodds import InputError
from hailodds.io.files import check_writable, staged, write_text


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


@pytest.mark.parametrize("output", ["data/a.csv", "soft.csv", "hard.csv", "data", "x/../soft.csv"])
def test_an_input_is_never_replaced(tmp_path, output):
    (source := tmp_path / "data/a.csv").parent.mkdir()
    source.touch()
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    with pytest.raises(InputError, match="would replace an input"):
        check_writable(tmp_path / output, overwrite=True, inputs=[source])


OUR_STORE = {".zattrs": '{"source": "hailodds 1.0"}', ".zgroup": "{}", "status/.zarray": "{}"}
OUR_BUNDLE = {"manifest.json": '{"predictors": []}', "model.onnx": ""}


@pytest.mark.parametrize(
    ("files", "is_ours"),
    [
        (OUR_STORE, True),
        (OUR_BUNDLE, True),
        (OUR_STORE | {"notes.txt": ""}, False),
        (OUR_STORE | {".zattrs": '{"source": "ERA5"}'}, False),
        (OUR_BUNDLE | {"notes.txt": ""}, False),
        ({"model.onnx": ""}, False),
    ],
)
def test_only_a_folder_that_we_wrote_is_replaced(tmp_path, files, is_ours):
    for name, text in files.items():
        (tmp_path / "keep" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "keep" / name).write_text(text)
    with suppress(InputError), staged(tmp_path / "keep", overwrite=True) as draft:
        draft.mkdir()
    assert any((tmp_path / "keep").iterdir()) != is_ours
