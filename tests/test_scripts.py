"""CI runs neither the benchmarks nor the image's check, but notices when a name they use moves."""

import subprocess
import sys

from tests.cases import ROOT


def test_every_benchmark_and_deployment_script_imports():
    scripts = [*ROOT.glob("benchmarks/*.py"), *ROOT.glob("deploy/*.py")]
    modules = ", ".join(f"{path.parent.name}.{path.stem}" for path in scripts)
    subprocess.run([sys.executable, "-c", f"import {modules}"], cwd=ROOT, check=True)
