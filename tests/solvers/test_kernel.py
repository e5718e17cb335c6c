"""The kernel cache, with real processes."""

import os
import subprocess
import sys

import pytest

CALLEE = """
from bets_cli.solvers.kernel import kernel
from example.constants import FACTOR

@kernel()
def scale(value):
    return FACTOR * value
"""
CALLER = """
import logging
from bets_cli.solvers.kernel import kernel
from .callee import scale

@kernel()
def answer(value):
    return scale(value) + 1

logging.basicConfig(level=logging.INFO)
print(answer(10))
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "install" / "example"
    folder.mkdir(parents=True)
    sources = {"__init__": "", "constants": "FACTOR = 2", "unrelated": "", "callee": CALLEE, "caller": CALLER}
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def start(package, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(package.parents[1] / "cache")} | variables
    command = [sys.executable, "-B", "-m", "example.caller"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=package.parent, env=environment, text=True, **pipes)


def finish(process):
    """The answer, and how often compilation was announced."""
    answer, log = process.communicate(timeout=120)
    assert process.returncode == 0, log
    return int(answer), log.count("Compiling")


def test_tasks_that_start_together_compile_once_and_leave_the_install_alone(package):
    before = set(package.rglob("*"))
    processes = [start(package) for _ in range(5)]
    assert sorted(map(finish, processes)) == [(21, 0)] * 4 + [(21, 1)]
    assert set(package.rglob("*")) == before


def test_only_edits_to_imported_files_compile_again(package):
    assert finish(start(package)) == (21, 1)
    (package / "unrelated.py").write_text("EDITED = True")
    assert finish(start(package)) == (21, 0)
    (package / "constants.py").write_text("FACTOR = 3")
    assert finish(start(package)) == (31, 1)


def test_each_processor_has_its_own_code(package):
    assert finish(start(package)) == (21, 1)
    assert finish(start(package, NUMBA_CPU_NAME="generic")) == (21, 1)
    assert finish(start(package)) == (21, 0)


def test_files_cut_short_are_replaced(package):
    finish(start(package))
    saved = {file: file.stat().st_size for file in (package.parents[1] / "cache").rglob("*-*")}
    assert len(saved) == 2
    for file, size in saved.items():
        os.truncate(file, size // 2)
    assert finish(start(package))[0] == 21
    assert all(file.stat().st_size > 0.9 * size for file, size in saved.items())


def test_a_cache_that_cannot_be_written_is_a_warning(package):
    answer, log = start(package, NUMBA_CACHE_DIR=str(package / "caller.py")).communicate(timeout=120)
    assert int(answer) == 21
    assert log.count("Set NUMBA_CACHE_DIR") == 1
