"""Label each sample from the best source at hand, and keep those that the user wants."""

from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from bets_cli.data.names import counted, examples, repeated
from bets_cli.data.read.table import Sheet, Table
from bets_cli.data.read.times import is_time
from bets_cli.data.samples import naming
from bets_cli.data.samples.labels import Labels
from bets_cli.data.samples.sheet import label_by_sheet, rows_of_samples
from bets_cli.data.settings import DataSettings
from bets_cli.errors import InputError


def label_samples(
    table: Table, sheet: Sheet | None, settings: DataSettings, is_listed: bool, account: list[str]
) -> Labels:
    """`is_listed` tells the original program's layout, where column order is time order."""
    _check_one_source(table, sheet, settings)
    by_file = table.samples.groupby("file")["name"]
    samples = table.samples.assign(position=by_file.cumcount(), columns=by_file.transform("size"))
    patterns = _drop_patterns(table, sheet, settings)

    def is_dropped(name: str) -> bool:
        return any(_matches(name, pattern) for pattern in patterns)

    used = ~samples["name"].map(is_dropped).to_numpy(dtype=bool)
    if sheet:
        sheet, used = rows_of_samples(sheet, samples, table.source, is_dropped)
    elif table.sheet and not (settings.sample_pattern or settings.times):
        sheet = replace(table.sheet, cells=table.sheet.cells[used])
    if not used.any():
        raise InputError(f"--drop-samples leaves no sample of {table.source}. Drop fewer.")
    if not used.all():
        dropped = samples["name"][~used]
        account.append(f"Dropped {counted(len(dropped), 'sample')}, as asked: {examples(dropped)}.")
    samples = samples[used]
    if sheet:
        return label_by_sheet(sheet, samples, settings, account)
    return _label_by_names(table.source, samples, settings, is_listed, account)


def _check_one_source(table: Table, sheet: Sheet | None, settings: DataSettings) -> None:
    sources = {"--samples": sheet, "--sample-pattern": settings.sample_pattern, "--times": settings.times}
    given = [option for option, value in sources.items() if value]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} each give the samples' times. Give only one.")
    if table.is_stacked and settings.times:
        raise InputError(f"{table.source} has its own column of times. Leave out --times.")
    for key in ("time_column", "replicate_column", "condition_column", "batch_column"):
        if getattr(settings, key) and not (sheet or table.sheet):
            raise InputError(
                f"--{key.replace('_', '-')} names a column of the sample sheet, and {table.source} has no "
                "column of times itself. Give --samples."
            )
    for _, names in table.samples.groupby("file")["name"]:
        twice = repeated(names)
        are_replicates = not sheet and len(twice) > names.nunique() / 2
        if twice and not (are_replicates or settings.merge_samples or (table.sheet and not sheet)):
            raise InputError(
                f"{table.source} has duplicate samples: {examples(twice)}. Rename them, or give "
                "--merge-samples sum or mean."
            )


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name.casefold(), pattern.casefold())


def _drop_patterns(table: Table, sheet: Sheet | None, settings: DataSettings) -> list[str]:
    known = {*table.samples["name"], *(sheet.cells.to_numpy().ravel() if sheet else ())}
    patterns = [
        part.strip()
        for text in settings.drop_samples
        for part in ([text] if text in known else text.split(","))
    ]
    for pattern in patterns:
        if not any(_matches(name, pattern) for name in known):
            raise InputError(
                f"--drop-samples {pattern} matches no sample of {table.source}, "
                f"which has {examples(table.samples['name'])}."
            )
    return patterns


def _label_by_names(
    source: str, samples: pd.DataFrame, settings: DataSettings, is_listed: bool, account: list[str]
) -> Labels:
    if settings.sample_pattern:
        return naming.label_by_pattern(source, samples, settings.sample_pattern)
    if settings.times:
        return naming.label_by_position(source, samples, settings.times)
    from_header = naming.label_by_header(source, samples)
    if is_listed:
        if from_header and (not samples["name"].str.match("[tT]").any() or _ascends(from_header)):
            return from_header
        account.append("Took each table as a series, and its column order as time order.")
        return naming.label_by_position(source, samples, "order")
    if labels := from_header or naming.label_by_units(source, samples, account):
        return labels
    odd = [name for name in samples["name"] if not is_time(name)]
    if 0 < len(odd) < len(samples) / 2:
        raise InputError(
            f"{source}: in the header, {examples(odd)} is not a time. Correct it, or give --drop-samples."
        )
    raise InputError(
        f"{source} gives no times: its samples are {examples(samples['name'])}. Give a sheet with --samples, "
        "or --sample-pattern, or --times order for one series in column order."
    )


def _ascends(labels: Labels) -> bool:
    return bool(np.all(labels.samples.groupby("file")["time"].diff().dropna() > 0))
