"""The `slurm:` block and the scripts made from it. No cluster is needed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bets_cli.errors import InputError
from bets_cli.execution.slurm.folder import SlurmFolder
from bets_cli.execution.slurm.scripts import JobScripts, shipped_templates
from bets_cli.execution.slurm.settings import SlurmSettings
from bets_cli.execution.slurm.walltime import format_walltime, walltime_seconds
from bets_cli.workflow.resolve import resolve_execution

BASH = shutil.which("bash")


@pytest.fixture(autouse=True)
def no_slurm(monkeypatch):
    monkeypatch.setenv("PATH", "")


@pytest.fixture
def dry_run(trial, bets):
    def scripts(status=0, **slurm):
        trial.configure(**slurm)
        result = bets("submit", trial.path, "--config", trial.config, "--dry-run", status=status)
        assert not (trial.path / "slurm").exists()
        return result.stderr if status else result.stdout

    return scripts


def test_the_block_reaches_every_script(dry_run):
    text = dry_run(
        partition="short", account=1234, qos="low", throttle=1, setup="module purge\nmodule load py"
    )
    for line in ["--partition=short", "--account=1234", "--qos=low", "--time=00:10:00", "--mem=500M"]:
        assert text.count(f"#SBATCH {line}\n") == 3
    assert text.count("\nmodule purge\nmodule load py\n") == 3
    assert text.count("#SBATCH --array=1-2%1\n") == 1
    assert re.findall(r"--dependency=(\S+)", text) == [
        "afterok:BEFORE-BOOTSTRAP",
        "afterok:BEFORE-BOOTSTRAP,afterany:BOOTSTRAP",
    ]


def test_directives_are_added_replaced_and_dropped(dry_run):
    text = dry_run(directives=["mem-per-cpu=2G", "#SBATCH -t 5", "--gres=tmp:1G"], drop=["nodes"])
    names = set(re.findall(r"#SBATCH ([-\w]+)", text))
    assert {"--mem-per-cpu", "-t", "--gres", "--ntasks"} <= names
    assert not {"--mem", "--time", "--nodes"} & names


def test_an_array_has_only_the_partitions_with_work_left(trial, dry_run, bets):
    bets("bootstrap", trial.path, "--partition", "3/6")
    text = dry_run(jobs=6)
    assert "--array=1-2,4-6\n" in text
    assert "before-bootstrap" not in text


def test_the_users_templates_come_first(trial, dry_run):
    copy = shutil.copytree(shipped_templates(), trial.probe / "mine")
    (copy / "reduce.sbatch").unlink()
    with (copy / "job.sbatch").open("a") as file:
        file.write('echo "${#run}" letters\n')
    assert dry_run(templates="mine").count('echo "${#run}" letters\n') == 3
    (copy / "array.sbatch").write_text("\n{% if %}")
    assert "array.sbatch, line 2" in dry_run(templates="mine", status=2)


@pytest.mark.parametrize(
    "slurm",
    [
        {"partition": "a\ntouch x"},
        {"account": "a b"},
        {"qos": "$(x)"},
        {"directives": ["--comment=a\ntouch x"]},
        {"directives": ["--comment='a"]},
        {"python": "a\nb"},
        {"time": "soon"},
        {"time": "1:2:3:4"},
        {"memory": "4"},
        {"jobs": 0},
        {"templates": "absent"},
    ],
)
def test_a_bad_value_is_refused_by_name(dry_run, slurm):
    assert f"slurm.{next(iter(slurm))}" in dry_run(status=2, **slurm)


@given(st.text(st.sampled_from("a '\"$`;&|#%(){}*\\\n\té"), min_size=1, max_size=8))
def test_a_path_reaches_the_program_as_text_or_is_refused(name):
    run = Path("/runs") / name
    try:
        scripts = JobScripts(SlurmFolder(run), SlurmSettings(python="/bin/echo"))
    except InputError:
        assert set(name) & set("\\\n\t")
        return
    script = scripts.render("array", "tune", "1-2", stage="tune", parts=2)
    ran = subprocess.run(
        [BASH, "-c", script], capture_output=True, text=True, env={"SLURM_ARRAY_TASK_ID": "1"}
    )
    assert ran.stdout == f"-m bets_cli work {run} --stage tune --partition 1/2 --executor local --workers 4\n"


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("90", 90),
        ("90:00", 90),
        ("1:30:00", 90),
        ("1-2", 1560),
        ("1-2:03", 1563),
        ("1h 30min", 90),
        ("2D", 2880),
    ],
)
def test_times_are_read_as_sbatch_reads_them(text, minutes):
    assert walltime_seconds(text) == 60 * minutes


@given(st.integers(1, 10**8))
def test_a_written_time_reads_back(seconds):
    assert walltime_seconds(format_walltime(seconds)) == seconds


@pytest.mark.parametrize(
    ("text", "read"), [("4GB", "4G"), ("4 gib", "4G"), ("1.5G", "1536M"), (4000, "4000M")]
)
def test_memory_is_read_as_people_write_it(text, read):
    assert SlurmSettings(memory=text).memory == read


def test_the_example_is_valid_with_every_line_switched_on(tmp_path):
    example = (Path(__file__).parents[2] / "configs/slurm.yaml").read_text()
    (tmp_path / "all.yaml").write_text(re.sub(r"(?m)^  # (?=[a-z_]+:|  - )", "  ", example))
    slurm = resolve_execution(tmp_path, {}, tmp_path / "all.yaml").slurm
    assert (slurm.throttle, len(slurm.setup), slurm.drop) == (8, 2, ["--mem"])


def test_without_slurm_submit_says_so_and_status_still_works(trial, bets):
    assert "`sbatch` is not on the PATH" in bets("submit", trial.path, status=2).stderr
    assert "bootstrap" in bets("status", trial.path).stdout


def test_status_imports_nothing_heavy_for_a_submitted_run(trial):
    (trial.path / "slurm").mkdir()
    script = "import sys; from bets_cli.cli.main import cli; cli(standalone_mode=False); print(*sys.modules)"
    command = [sys.executable, "-c", script, "status", trial.path]
    modules = subprocess.run(
        command, capture_output=True, text=True, check=True, env=os.environ
    ).stdout.split()
    assert "bets_cli.execution.slurm.status" in modules
    assert not {"numpy", "pandas", "pyarrow", "pydantic", "jinja2"} & set(modules)
