"""Imports point against the flow of data, and the quick commands stay light."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "bets_cli"
FORBIDDEN = {
    "solvers": ["data", "methods", "run", "execution", "analysis", "workflow", "cli"],
    "data": ["solvers", "methods", "run", "execution", "analysis", "workflow", "cli"],
    "run": ["methods", "execution", "analysis", "workflow", "cli"],
    "methods": ["execution", "analysis", "workflow", "cli"],
    "execution": ["solvers", "methods.bets", "methods.kinetic", "cli"],
    "analysis": ["solvers", "methods.bets", "methods.kinetic", "execution", "cli"],
    "simulate": ["solvers", "methods", "execution", "cli"],
}


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_layers(layer):
    banned = [f"bets_cli.{name}" for name in FORBIDDEN[layer]] + ["numba"] * (layer != "solvers")
    statement = re.compile(rf"^\s*(from|import) ({'|'.join(banned)})\b", re.MULTILINE)
    assert [file.name for file in (PACKAGE / layer).rglob("*.py") if statement.search(file.read_text())] == []


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "bets_cli", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return set(re.findall(r"(?m)^import time:.*\| +(\w+)", log))


def test_commands_import_only_what_they_need(small_course, tmp_path):
    run = imported_by("run", small_course / "expression.tsv", "--bootstraps", "2", "--out", tmp_path)
    assert "numba" in run
    assert not run & {"dask", "distributed", "sklearn"}
    for quick in (["--help"], ["status", tmp_path]):
        assert not imported_by(*quick) & {"numpy", "pandas", "pyarrow", "numba", "dask", "pydantic"}
