"""Sample sheets: finding each sample's row, and the columns of times, conditions and replicates."""

import re
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd
import pyarrow as pa

from bets_cli.data.names import examples, folded, match_names, plain, repeated
from bets_cli.data.read import headings
from bets_cli.data.read.numbers import is_missing, to_numbers
from bets_cli.data.read.table import Sheet
from bets_cli.data.read.times import is_time, parse_times, unit_of
from bets_cli.data.samples.labels import ONLY_CONDITION, Labels
from bets_cli.data.settings import DataSettings
from bets_cli.errors import InputError

SWITCHES = {"on": "1", "yes": "1", "true": "1", "off": "0", "no": "0", "false": "0"}


def _as_r_writes(name: str) -> str:
    """R's read.csv turns 0-a into X0.a."""
    return re.sub(r"[\W_]", ".", re.sub(r"^x(?=\d)", "", folded(name)))


def _without_path(name: str) -> str:
    """featureCounts names its columns after the alignment files."""
    suffixes = r"([._]?(aligned|sorted(bycoord)?|dedup|markdup|out))*\.(bam|sam|cram)$"
    return _as_r_writes(re.sub(suffixes, "", re.split(r"[/\\]", name.casefold())[-1]))


def find_samples(names: Collection[str], known: Collection[str]) -> np.ndarray:
    """Each name's position in `known`, or -1. Two different names never share one."""
    found = match_names(names, known, (folded, _as_r_writes, _without_path))
    spellings = pd.Series(list(names)).groupby(found).transform("nunique").to_numpy()
    return np.where(spellings > 1, match_names(names, known, ()), found)


def rows_of_samples(
    sheet: Sheet, samples: pd.DataFrame, table: str, is_dropped: Callable[[str], bool]
) -> tuple[Sheet, np.ndarray]:
    """The sheet's row for each sample that is not dropped, and which samples those are."""
    cells = sheet.cells
    matches = {
        (column, key): find_samples(samples[key], cells.iloc[:, column].unique())
        for column in sorted(
            range(cells.shape[1]), key=lambda i: plain(cells.columns[i]) not in headings.SAMPLE
        )
        for key in ("name", "title")
    }
    column, key = max(matches, key=lambda pair: (matches[pair] >= 0).sum())
    listed, found = cells.iloc[:, column].tolist(), matches[column, key]
    if (found >= 0).any() and (twice := repeated(listed)):
        raise InputError(
            f"{sheet.source} has duplicate samples in the column {cells.columns[column]}: {examples(twice)}. "
            "Keep one row for each."
        )
    dropped = [
        is_dropped(name) or (row >= 0 and is_dropped(listed[row]))
        for name, row in zip(samples["name"], found, strict=True)
    ]
    used = ~np.array(dropped)
    unlisted = samples["name"][used & (found < 0)].tolist()
    absent = [name for name in np.delete(np.array(listed, object), found[found >= 0]) if not is_dropped(name)]
    if unlisted or absent:
        sides = [("table", unlisted, samples["name"]), ("sheet", absent, listed)]
        differences = "; ".join(
            f"only the {side} has {examples(alone)}" if alone else f"the {side} has {examples(every)}"
            for side, alone, every in sides
        )
        raise InputError(
            f"{sheet.source} does not match the samples of {table}: {differences}. "
            "Make the names agree, or leave samples out with --drop-samples."
        )
    return Sheet(sheet.source, cells.iloc[found[used]], sheet.separator), used


def label_by_sheet(sheet: Sheet, samples: pd.DataFrame, settings: DataSettings, account: list[str]) -> Labels:
    """`sheet` and `samples` correspond row for row."""
    if twice := repeated(filter(None, sheet.cells.columns)):
        raise InputError(f"{sheet.source} has two columns called {examples(twice)}. Rename or remove one.")
    cells = sheet.cells.loc[:, sheet.cells.columns != ""]
    time = _time_column(sheet, settings.time_column)
    times, unit = _times(sheet, time)
    spanning = [name for name in cells if name != time and _spans_times(cells[name], times)]
    conditions = _condition_columns(sheet, settings.condition_column, spanning)
    free = [name for name in spanning if name not in conditions]
    replicate = _chosen(sheet, settings.replicate_column, "--replicate-column")
    if replicate is None:
        replicate = _among(free, headings.REPLICATE)[:1]
    samples = samples.assign(
        time=times, condition=_joined(cells[conditions]) if conditions else ONLY_CONDITION
    )
    if replicate:
        samples["replicate"] = _joined(cells[replicate])
    stimulus = _among(cells.columns, headings.STIMULUS)[:1]
    if stimulus and stimulus[0] not in conditions:
        samples["stimulus"] = _stimulus(sheet, stimulus[0])
    batches = _chosen(sheet, ",".join(settings.batch_column), "--batch-column") or []
    for name in batches:
        samples[f"batch:{name}"] = cells[name].to_numpy()
    unused = [name for name in free if name not in (*replicate, *stimulus) and cells[name].nunique() > 1]
    if unused:
        samples["pairing"] = _joined(cells[unused])
    roles = {"times": [time], "conditions": conditions, "replicates": replicate, "the stimulus": stimulus}
    if len(cells.columns) > 1:
        said = [f"{role} from the column {' and '.join(names)}" for role, names in roles.items() if names]
        left = [name for name in unused if name not in batches]
        account.append(f"Took {', '.join(said)}." + (f" Columns not used: {examples(left)}." if left else ""))
    return Labels(sheet.source, samples, unit)


def _among(columns: Collection[str], names: Collection[str]) -> list[str]:
    return [column for name in names for column in columns if plain(column) == name]


def _chosen(sheet: Sheet, setting: str | None, option: str) -> list[str] | None:
    """The columns that an option names; None if it was not given."""
    if not setting:
        return None
    if setting.lower() == "none":
        return []
    columns = list(sheet.cells.columns)
    names = [setting] if setting in columns else [name.strip() for name in setting.split(",")]
    found = match_names(names, columns, (plain,))
    if (found < 0).any():
        raise InputError(
            f"{sheet.source} has no column '{names[found.argmin()]}'. "
            f"Give {option} one of {examples(columns, 12)}."
        )
    return [columns[position] for position in found]


def _time_column(sheet: Sheet, setting: str | None) -> str:
    if chosen := _chosen(sheet, setting, "--time-column"):
        return chosen[0]
    cells = sheet.cells
    named = [name for name in cells if headings.time_rank(name)]
    varying = [name for name in named if cells[name].nunique() > 1] or named
    readable = [name for name in varying if all(map(is_time, cells[name].unique()))] or varying
    # A `timepoint` often only numbers the times that another column gives.
    best = [name for name in readable if "point" not in plain(name)] or readable
    if len(best) > 1 and len(cells[best].drop_duplicates()) == cells[best].nunique().min():
        best = [max(best, key=lambda name: (bool(headings.unit_word(name)), headings.time_rank(name)))]
    if len(best) != 1:
        fault = f"several columns of times ({examples(best)})" if best else "no column of times"
        raise InputError(
            f"{sheet.source} has {fault}. Give --time-column one of {examples(cells.columns, 12)}."
        )
    return best[0]


def _place(sheet: Sheet, column: str) -> Callable[[int], str]:
    noun = "sample" if sheet.cells.index.dtype == object else "line"
    return lambda row: f"{sheet.source}, {noun} {sheet.cells.index[row]}, column {column}"


def _times(sheet: Sheet, column: str) -> tuple[np.ndarray, str | None]:
    written = sheet.cells[column]
    for name in _among(sheet.cells.columns, ("timeunit", "timeunits", "unit", "units"))[:1]:
        with_units = written + sheet.cells[name].to_numpy()
        written = with_units if all(map(is_time, with_units)) else written
    unit = unit_of(headings.unit_word(column))
    return parse_times(written.tolist(), unit, sheet.separator, _place(sheet, column))


def _spans_times(labels: pd.Series, times: np.ndarray) -> bool:
    """Whether a column can mark series. One that names each sample, or its time, cannot."""
    spans = pd.Series(times).groupby(labels.to_numpy()).transform("nunique") > 1
    later = spans[times > times.min()]
    return bool(2 * later.sum() >= len(later))


def _condition_columns(sheet: Sheet, setting: str | None, spanning: list[str]) -> list[str]:
    if (chosen := _chosen(sheet, setting, "--condition-column")) is not None:
        return chosen
    cells = sheet.cells
    columns: list[str] = []
    for name in _among(spanning, headings.CONDITION) or _among(spanning, headings.LOOSE_CONDITION):
        if not columns or len(cells[[*columns, name]].drop_duplicates()) > len(
            cells[columns].drop_duplicates()
        ):
            columns.append(name)
    return [name for name in columns if cells[name].nunique() > 1] or columns


def _joined(cells: pd.DataFrame) -> list[str]:
    return ["_".join(filter(None, row)) for row in cells.to_numpy()]


def _stimulus(sheet: Sheet, column: str) -> np.ndarray:
    cells = ["0" if is_missing(cell) else SWITCHES.get(cell.lower(), cell) for cell in sheet.cells[column]]
    place = _place(sheet, column)
    try:
        return to_numbers([pa.chunked_array([cells])], sheet.separator, lambda _, row: place(row))[0]
    except InputError as error:
        raise InputError(
            f"{str(error).rpartition('. ')[0]}. Write the stimulus's level, 0 where it is off; if the column "
            f"names treatments, give --condition-column {column}."
        ) from None
