#!/usr/bin/env python3
"""Set up `.venv` in the checkout, then run the demo or the tests. Needs only Python 3.11 or later.

python3 scripts/quickstart.py demo
python3 scripts/quickstart.py test [PYTEST OPTIONS]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def python(*arguments):
    status = subprocess.run([PYTHON, *arguments], cwd=ROOT).returncode
    if status:
        sys.exit(status)


def install(extras):
    """Install the checkout, unless this very `pyproject.toml` has been installed before."""
    stamp = ENVIRONMENT / f"installed{extras}"
    project = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == project:
        return
    print(f"Installing into {ENVIRONMENT}. This takes a minute or two, once.", file=sys.stderr)
    if not any(ENVIRONMENT.glob("installed*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    python("-m", "pip", "install", "--quiet", "--editable", f".{extras}")
    stamp.write_bytes(project)


def bets(command):
    print(f"\n$ bets {command}", flush=True)
    python("-m", "bets_cli", *command.split())


def demo():
    install("")
    bets("simulate kinetic --out demo")
    bets("run --config configs/demo.yaml")
    bets("evaluate demo/run --gold demo/gold.tsv")


def test(*options):
    install("[test,lint]")
    python("-m", "pytest", "--numprocesses=2", *options)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036  (this script is what an older Python would run)
        sys.exit("bets needs Python 3.11 or later.")
    if sys.argv[1:] == ["demo"]:
        demo()
    elif sys.argv[1:2] == ["test"]:
        test(*sys.argv[2:])
    else:
        sys.exit(__doc__)
