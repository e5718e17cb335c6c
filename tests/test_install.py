"""The package works away from its checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]


def wheel(folder):
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.install
@pytest.mark.parametrize("source", [wheel, git_url])
def test_installed_copy_runs_the_demo(tmp_path, source):
    site = tmp_path / "site"
    subprocess.run([*PIP, "install", "--no-deps", "--target", site, source(tmp_path)], check=True)
    shutil.copytree(ROOT / "configs", tmp_path / "configs")

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert run(sys.executable, "-c", "import bets_cli; print(bets_cli.__file__)").startswith(str(site))
    bets = site / "bin/bets"
    run(bets, "simulate", "kinetic", "--out", "demo")
    assert "Top of the ranking" in run(bets, "run", "--config", "configs/demo.yaml")
    assert "AUPR" in run(bets, "evaluate", "demo/run", "--gold", "demo/gold.tsv")
    run(bets, "preprocess", "demo/expression.tsv", "--out", "later")
    assert "#SBATCH" in run(bets, "submit", "later", "--dry-run")
