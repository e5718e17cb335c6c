"""The two things that may change in an existing run: its FDR, and its number of bootstraps, upwards."""

from pathlib import Path

from bets_cli.data.timecourse import Prepared
from bets_cli.errors import InputError
from bets_cli.execution.settings import ExecutionSettings
from bets_cli.methods.registry import method_of, open_method, pipeline_of
from bets_cli.methods.settings import Settings
from bets_cli.run.atomic import write_text
from bets_cli.run.folder import CONFIG, RunFolder
from bets_cli.run.pipeline import Pipeline
from bets_cli.workflow.config_file import format_config
from bets_cli.workflow.fields import is_path
from bets_cli.workflow.layers import Layer, validate
from bets_cli.workflow.resolve import resolve_execution

REMEDY = "Give --out a new folder, or remove this one."


def check_same_settings(folder: RunFolder, settings: Settings) -> None:
    fields, before = type(settings).model_fields, folder.settings
    changed = [
        f"{key} was {before.get(key)}, now {value}"
        for key, value in settings.model_dump(mode="json").items()
        # Files may move; the fingerprint covers what was read from them.
        if value != before.get(key) and key != "fdr" and not is_path(fields[key])
        if not (key == "bootstraps" and value > before.get(key, value))
    ]
    if changed:
        raise InputError(
            f"{folder.path} holds a run with other settings ({'; '.join(changed[:3])}). {REMEDY}"
        )


def revise(
    folder: RunFolder, settings: Settings, execution: ExecutionSettings, data: Prepared | None = None
) -> Pipeline:
    """Bring the run to `settings`. What they outdate goes first, so a crash leaves no stale result."""
    values = settings.model_dump(mode="json")
    revised = RunFolder(folder.path, folder.manifest | {"settings": values})
    if values.get("bootstraps") != folder.settings.get("bootstraps"):
        revised.manifest["bootstrap_totals"] = [*folder.manifest["bootstrap_totals"], values["bootstraps"]]
    pipeline = pipeline_of(open_method(revised, data))
    revised.manifest["stages"] = pipeline.plan()
    stages = folder.stage_names
    grown = next((name for name in stages if folder.tasks(name) != revised.tasks(name)), None)
    if grown:
        for name in reversed(stages[stages.index(grown) :]):
            folder.forget_reduction(name)
            for task in folder.tasks(name) if name != grown else ():
                folder.shard(name, task).unlink(missing_ok=True)
    elif values["fdr"] != folder.settings["fdr"]:
        folder.forget_reduction(stages[-1])
    if revised.manifest != folder.manifest:
        revised.save_manifest()
    save_config(revised, execution)
    return pipeline


def cut_again(run: Path, fdr: float) -> Pipeline:
    folder = RunFolder.open(run)
    model = method_of(folder).settings_model
    settings = validate(model, [Layer(folder.settings), Layer({"fdr": fdr})])
    return revise(folder, settings, resolve_execution(run, {}))


def save_config(folder: RunFolder, execution: ExecutionSettings) -> None:
    """Every resolved setting, and the `slurm` block, which later commands on this run default to."""
    cluster = execution.model_dump(mode="json", include={"slurm"}, exclude_defaults=True)
    text = "# To repeat this run: bets run --config config.yaml --out NEW\n"
    text += format_config(folder.settings | cluster)
    path = folder.path / CONFIG
    if not path.exists() or path.read_bytes() != text.encode():
        write_text(path, text)
