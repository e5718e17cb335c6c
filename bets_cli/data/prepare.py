"""From the user's files to the data that methods model."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bets_cli.data.clean import timing
from bets_cli.data.clean.covariates import remove_covariates
from bets_cli.data.clean.filters import choose_genes, listed_genes
from bets_cli.data.clean.missing import complete
from bets_cli.data.clean.transform import Transform, apply_transform, choose_transform
from bets_cli.data.design import row_count
from bets_cli.data.lists import read_edge_list, read_gene_list
from bets_cli.data.names import counted, examples, match_names
from bets_cli.data.read import headings
from bets_cli.data.read.files import grid_of_frame, read_grid
from bets_cli.data.read.grid import Grid
from bets_cli.data.read.inputs import read_tables, table_paths
from bets_cli.data.read.layouts import Hints, read_layout
from bets_cli.data.read.table import Sheet, with_distinct_genes
from bets_cli.data.samples.labelling import label_samples
from bets_cli.data.samples.labels import Arranged
from bets_cli.data.samples.series import arrange
from bets_cli.data.settings import DataSettings
from bets_cli.data.timecourse import Prepared, TimeCourse
from bets_cli.errors import InputError


def prepare(
    settings: DataSettings, lag: int, table: pd.DataFrame | None = None, sheet: pd.DataFrame | None = None
) -> Prepared:
    """`table` and `sheet` stand in for the files `settings.input` and `settings.samples`."""
    account: list[str] = []
    samples = _read_sheet(settings.samples, sheet, account)
    given = _read(settings.input if table is None else table, samples, settings, account)
    if len(given.genes) < 2:
        raise InputError(f"{given.source} has {counted(len(given.genes), 'usable gene')}. Give at least two.")
    transform = choose_transform(given, settings)
    data = _adjusted(given, transform, settings, account)
    kept = choose_genes(given, data.values, transform, settings, account)
    del given  # a large table should not be held three times
    course = _finished(data, np.flatnonzero(kept), settings, lag, account)

    def shuffled_copy(paths: list[Path]) -> TimeCourse | None:
        if not paths:
            return None
        copy = _adjusted(_read(paths, samples, settings, []), transform, settings, [])
        found = match_names(course.genes, copy.genes)
        if (found < 0).any():
            lacking = examples(np.array(course.genes)[found < 0])
            raise InputError(f"{copy.source} lacks the genes {lacking}. Give a shuffled copy of the input.")
        return _in_design_of(course, _finished(copy, found, settings, lag, []), copy.source)

    regulators = _role(settings.regulators, "regulator", data, kept, account)
    targets = _role(settings.targets, "target", data, kept, account)
    if len(regulators) == 1 and np.array_equal(regulators, targets):
        raise InputError(f"{settings.targets}: the only target is also the only regulator. List more genes.")
    prior = _prior(settings.prior, settings.prior_undirected, course, account) if settings.prior else None
    copies = [shuffled_copy(paths) for paths in (settings.permuted, settings.second_permuted)]
    account = list(dict.fromkeys([*account, *_describe(course, lag)]))
    return Prepared(course, regulators, targets, prior, copies[0], copies[1], account)


def input_files(settings: DataSettings) -> list[Path]:
    """Every file that `prepare` reads."""
    files = []
    for _, value in settings:
        if isinstance(value, Path):
            files.append(value)
    for paths in filter(None, (settings.permuted, settings.second_permuted)):
        files += [*paths, *table_paths(paths)]
    tables = [*settings.input, *table_paths(settings.input)] if settings.input else []
    return list(dict.fromkeys(tables + files))


def _read_sheet(path: Path | None, frame: pd.DataFrame | None, account: list[str]) -> Sheet | None:
    def has_times(grid: Grid) -> float:
        return max(map(headings.time_rank, grid.header), default=0) + 1 / (2 + len(grid.header))

    if frame is not None:
        grid = grid_of_frame(frame, "The sample sheet")
    elif path:
        grid = read_grid(path, has_times)
    else:
        return None
    if not len(grid.lines):
        raise InputError(f"{grid.source} has no rows under its header. Give it a row for each sample.")
    account += grid.notes
    return Sheet(grid.source, grid.frame(), grid.separator)


def _read(
    source: list[Path] | pd.DataFrame, sheet: Sheet | None, settings: DataSettings, account: list[str]
) -> Arranged:
    hints = _hints(sheet, settings)
    if isinstance(source, pd.DataFrame):
        table = read_layout(grid_of_frame(source, "The table"), hints, account)
        table, is_listed = with_distinct_genes(table, settings.merge_genes, account), False
    else:
        paths = table_paths(source)
        table, is_listed = read_tables(paths, settings, hints, account), len(paths) > 1 or paths != source
    account.insert(0, f"Read {counted(len(table.genes), 'gene')} in {counted(len(table.samples), 'sample')}.")
    labels = label_samples(table, sheet, settings, is_listed, account)
    return complete(arrange(table, labels, settings, account), settings.missing, account)


def _hints(sheet: Sheet | None, settings: DataSettings) -> Hints:
    lists = filter(None, (settings.genes, settings.keep_genes, settings.regulators, settings.targets))
    genes = [gene for path in lists for gene in read_gene_list(path)]
    if sheet:
        names = [column for _, column in sheet.cells.items() if column.nunique() > len(column) / 2]
        return Hints([name for column in names for name in column], genes, None, [])
    columns = filter(None, (settings.replicate_column, settings.condition_column, *settings.batch_column))
    return Hints([], genes, settings.time_column, [name for text in columns for name in text.split(",")])


def _adjusted(data: Arranged, transform: Transform, settings: DataSettings, account: list[str]) -> Arranged:
    return remove_covariates(apply_transform(data, transform, account), settings.covariates, account)


def _finished(
    data: Arranged, genes: np.ndarray, settings: DataSettings, lag: int, account: list[str]
) -> TimeCourse:
    if not np.array_equal(genes, np.arange(len(data.genes))):
        data = replace(data, genes=data.genes[genes], values=data.values.take(genes, axis=1))
    course = timing.treat_holes(data.course(), settings.holes, account)
    if settings.resample:
        course = timing.resampled(course, settings.resample, settings.interpolation, account)
    if settings.average_replicates:
        course = timing.averaged(course, account)
    course = timing.long_enough(course, lag, data.source, account)
    if settings.centre == "series":
        account.append("Centred each gene within each series.")
        return course.centred()
    if settings.centre == "z-score":
        account.append("Z-scored each gene over all samples.")
        return course.z_scored()
    return course


def _in_design_of(course: TimeCourse, copy: TimeCourse, source: str) -> TimeCourse:
    wanted, found = ([len(series.times) for series in each.series] for each in (course, copy))
    if wanted != found:
        raise InputError(
            f"{source} has series of {examples(found, 12)} points, and the input has {examples(wanted, 12)}. "
            "Give a shuffled copy of the input."
        )
    return course.with_stacked(copy.stacked())


def _role(path: Path | None, role: str, data: Arranged, kept: np.ndarray, account: list[str]) -> np.ndarray:
    """Positions among the kept genes."""
    if path is None:
        return np.arange(kept.sum())
    listed = listed_genes(path, data.genes, data.source, account)
    lost = examples(data.genes[listed & ~kept])
    if not listed[kept].any():
        raise InputError(f"{path}: the filters dropped all its genes ({lost}). Give it as --keep-genes too.")
    account.append(
        f"{path.name} gave {counted(listed[kept].sum(), role)}"
        + (f"; the filters dropped {lost} (see --keep-genes)." if lost else ".")
    )
    return np.flatnonzero(listed[kept])


def _prior(path: Path, is_undirected: bool, course: TimeCourse, account: list[str]) -> pd.DataFrame:
    listed = read_edge_list(path)
    ends = {end: match_names(listed[end], course.genes) for end in ("regulator", "target")}
    edges = pd.DataFrame(ends | {"weight": listed["weight"].to_numpy()})
    edges = edges.query("regulator >= 0 and target >= 0 and regulator != target and weight > 0")
    if edges.empty:
        raise InputError(
            f"{path} has no edge between the modelled genes: it names "
            f"{examples(listed['regulator'].unique())}, and the table has {examples(course.genes)}. "
            "Use the same kind of name in both."
        )
    account.append(f"{len(edges):,} of the {len(listed):,} edges in {path.name} join modelled genes.")
    if is_undirected:
        edges = pd.concat([edges, edges.rename(columns={"regulator": "target", "target": "regulator"})])
    return edges.groupby(["regulator", "target"], as_index=False)["weight"].max()


def _describe(course: TimeCourse, lag: int) -> list[str]:
    lengths = sorted({len(series.times) for series in course.series})
    points = f"{lengths[0]} to {lengths[-1]}" if len(lengths) > 1 else lengths[0]
    times = [f"{time:g}" for time in np.unique(np.concatenate([series.times for series in course.series]))]
    shown = ", ".join(times if len(times) <= 16 else [*times[:6], "...", times[-1]])
    steps = np.concatenate([np.diff(series.times) for series in course.series])
    uneven = " The steps are uneven, and a lag counts samples." if steps.max() > 1.01 * steps.min() else ""
    conditions = course.conditions
    named = f" ({examples(conditions, 8)})" if len(conditions) > 1 else ""
    return [
        f"Times{f' ({course.time_unit})' if course.time_unit else ''}: {shown}.{uneven}",
        f"To model: {counted(len(course.genes), 'gene')}, {counted(len(conditions), 'condition')}{named}, "
        f"{len(course.series)} series of {points} points, "
        f"{counted(row_count(course, lag), 'row')} at lag {lag}.",
    ]
