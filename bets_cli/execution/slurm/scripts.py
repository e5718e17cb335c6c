"""Job scripts, from the templates in `slurm_templates/` or the user's copies of them."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import jinja2

import bets_cli
from bets_cli.errors import InputError
from bets_cli.execution.slurm.commands import SECONDS_TO_ANSWER, has_slurm, time_limit
from bets_cli.execution.slurm.folder import SlurmFolder
from bets_cli.execution.slurm.settings import SlurmSettings
from bets_cli.execution.slurm.walltime import format_walltime, walltime_seconds
from bets_cli.run.atomic import write_text

DEFAULT_SECONDS = 3600
# Options that take the place of one of ours: their short forms, and those that SLURM refuses beside it.
SAME_AS = {
    "-A": "--account",
    "-J": "--job-name",
    "-N": "--nodes",
    "-a": "--array",
    "-c": "--cpus-per-task",
    "-n": "--ntasks",
    "-o": "--output",
    "-p": "--partition",
    "-q": "--qos",
    "-t": "--time",
    "--mem-per-cpu": "--mem",
    "--mem-per-gpu": "--mem",
}


def shipped_templates() -> Path:
    """Inside the package once it is installed, and beside it in a checkout."""
    package = Path(bets_cli.__file__).parent
    return next(path for place in (package, package.parent) if (path := place / "slurm_templates").is_dir())


class JobScripts:
    def __init__(self, folder: SlurmFolder, settings: SlurmSettings) -> None:
        if not str(folder.run).isprintable() or "\\" in str(folder.run):
            raise InputError(
                f"SLURM cannot use the path {str(folder.run)!r}, which has a backslash or a control "
                "character in it. Rename the folder."
            )
        if settings.templates and not settings.templates.is_dir():
            raise InputError(
                f"slurm.templates: {settings.templates} is not a folder. "
                f"Copy {shipped_templates()} to start one."
            )
        self.folder = folder
        self.settings = settings
        self.walltime = _walltime(settings)
        self.templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(list(filter(None, [settings.templates, shipped_templates()]))),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
            comment_start_string="{##",  # bash has ${#name}
            comment_end_string="##}",
        )
        self.templates.filters["quote"] = lambda value: shlex.quote(str(value))

    def render(self, template: str, name: str, array: str | None = None, **values: Any) -> str:
        settings = self.settings
        try:
            return self.templates.get_template(f"{template}.sbatch").render(
                directives=self._directives(name, array),
                setup=settings.setup,
                python=settings.python or sys.executable,
                run=self.folder.run,
                cores=settings.cores,
                **values,
            )
        except jinja2.TemplateSyntaxError as error:
            problem = f"{error.filename}, line {error.lineno}: {error.message}"
        except jinja2.TemplateError as error:
            problem = f"{settings.templates}: {error}"
        raise InputError(f"{problem.rstrip('.')}. Compare it with {shipped_templates()}.")

    def write(self, name: str, text: str) -> Path:
        self.folder.logs.mkdir(parents=True, exist_ok=True)  # without it, jobs fail and leave no log
        write_text(self.folder.script(name), text)
        return self.folder.script(name)

    def check_python(self) -> None:
        """Find a wrong Python now, not after hours in the queue. `setup` may be what provides it."""
        python, setup = self.settings.python, self.settings.setup
        if not python or (setup and "/" not in python):
            return
        remedy = f"Give the Python that bets is installed in, such as {sys.executable}."
        if not shutil.which(python):
            raise InputError(f"slurm.python: {python} is not a program. {remedy}")
        command = [python, "-c", "import bets_cli"]
        if not setup and subprocess.run(command, capture_output=True, timeout=SECONDS_TO_ANSWER).returncode:
            raise InputError(f"slurm.python: {python} cannot import bets_cli. {remedy}")

    def _directives(self, name: str, array: str | None) -> list[str]:
        settings = self.settings
        logs = Path(str(self.folder.logs).replace("%", "%%"))
        ours = {
            "--job-name": f"bets-{name}",
            "--output": logs / self.folder.log(name, "%A_%a" if array else "%j").name,
            "--array": array,
            "--partition": settings.partition,
            "--account": settings.account,
            "--qos": settings.qos,
            "--time": self.walltime,
            "--nodes": 1,
            "--ntasks": 1,
            "--cpus-per-task": settings.cores,
            "--mem": settings.memory,
        }
        replaced = {_option_name(option) for option in settings.directives + settings.drop}
        kept = {option: value for option, value in ours.items() if value and option not in replaced}
        return [f"{option}={shlex.quote(str(value))}" for option, value in kept.items()] + settings.directives


def _option_name(option: str) -> str:
    name = re.split(r"[= ]", option)[0] if option.startswith("--") else option[:2]
    return SAME_AS.get(name, name)


def _walltime(settings: SlurmSettings) -> str:
    """sbatch accepts a time over the partition's limit, and the job then waits for ever."""
    replaced = {_option_name(option) for option in settings.directives}
    limit = time_limit(settings.partition) if has_slurm() and "--partition" not in replaced else None
    if not settings.time:
        return format_walltime(min(DEFAULT_SECONDS, limit or DEFAULT_SECONDS))
    may_exceed = settings.qos or replaced & {"--qos", "--reservation", "--time", "--time-min"}
    if limit and walltime_seconds(settings.time) > limit and not may_exceed:
        raise InputError(
            f"slurm.time is {settings.time}, over the partition's time limit of {format_walltime(limit)}, "
            "so no job would ever start. Lower it, or set another slurm.partition."
        )
    return settings.time
