"""Following the Dockerfile without Docker: each stage is a folder, and each RUN a chroot."""

import json
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from tests.cases import ROOT

_BASE_PATH = "/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass
class Stage:
    root: Path
    env: dict[str, str] = field(default_factory=lambda: {"PATH": _BASE_PATH, "LANG": "C.UTF-8"})
    folder: str = "/"
    user: str = "0"
    command: list[str] = field(default_factory=list)
    health_check: list[str] = field(default_factory=list)

    def inside(self, path):
        return self.root / Path(self.folder, path).relative_to("/")

    def entering(self, command, env=None):
        """The command line that runs `command` in this stage, with nothing of our environment."""
        pairs = [f"{name}={value}" for name, value in (self.env | (env or {})).items()]
        chroot = ["chroot", f"--userspec={self.user}:0", str(self.root)]
        return [*chroot, "env", "-i", "-C", self.folder, *pairs, *command]


def run(*command):
    subprocess.run(list(map(str, command)), check=True)


def build(target, work):
    """Build the stage `target` and those that it copies from, under `work`."""
    text = "\n" + (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    stage_text = next(part for part in text.split("\nFROM ") if f" AS {target}\n" in part)
    origin, *lines = [line for line in stage_text.splitlines() if line and line[0] != "#"]
    stage = Stage(work / target)
    shutil.rmtree(stage.root, ignore_errors=True)
    run("cp", "--archive", _base(origin.split()[0], work), stage.root)
    for line in lines:
        print(f"{target}: {line[:100]}", flush=True)
        _follow(stage, *line.split(" ", 1), work)
    return stage


def _base(image, work):
    """Stand in for python:VERSION-slim-RELEASE with a minimal Debian and its own Python."""
    version, _, release = image.removeprefix("python:").split("-")
    root = work / release
    if not (root / "usr/local/bin/python").is_symlink():
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        # venv needs distutils under a virtual name, which debootstrap cannot resolve.
        packages = f"--include=python{version}-venv,python3-distutils,ca-certificates"
        run("debootstrap", "--variant=minbase", packages, release, root)
        (root / "usr/local/bin/python").symlink_to(f"/usr/bin/python{version}")
    return root


def _follow(stage, instruction, argument, work):
    match instruction:
        case "WORKDIR":
            stage.folder = argument
            stage.inside(".").mkdir(parents=True, exist_ok=True)
        case "ENV":
            pairs = shlex.split(Template(argument).substitute(stage.env))
            stage.env |= dict(pair.split("=", 1) for pair in pairs)
        case "COPY":
            _copy(stage, argument.split(), work)
        case "RUN":
            run(*stage.entering(["sh", "-c", argument], _lend_network(stage)))
        case "USER":
            stage.user = argument
        case "HEALTHCHECK":
            stage.health_check = json.loads(argument.partition(" CMD ")[2])
        case "CMD":
            stage.command = json.loads(argument)
        case "EXPOSE":
            pass
        case _:
            raise SystemExit(f"the replay does not know {instruction}")


def _copy(stage, words, work):
    *names, destination = words
    if names[0].startswith("--from="):
        other = build(names.pop(0).removeprefix("--from="), work)
        sources = list(map(other.inside, names))
    else:
        allowed = (ROOT / ".dockerignore").read_text().split()
        if absent := [name for name in names if f"!{name}" not in allowed]:
            raise SystemExit(f".dockerignore keeps {absent} out of the build context")
        sources = [ROOT / name for name in names]
    for source in sources:
        if source.is_dir():
            shutil.copytree(source, stage.inside(destination), symlinks=True, dirs_exist_ok=True)
        else:
            shutil.copy(source, stage.inside(destination))


def _lend_network(stage):
    """As Docker does for a RUN; and pip's own certificate file, if this machine has one."""
    for name in ("/etc/hosts", "/etc/resolv.conf"):
        shutil.copy(name, stage.inside(name))
    if certificates := os.environ.get("PIP_CERT"):
        shutil.copy(certificates, stage.inside("/etc/pip.crt"))
        return {"PIP_CERT": "/etc/pip.crt"}
    return {}
