"""From the user's files to the data that methods model."""

from pathlib import Path

import numpy as np
import pandas as pd

from bets_cli.data.lists import match_names, read_edge_list, read_gene_list
from bets_cli.data.read.files import grid_of_frame, read_grid
from bets_cli.data.settings import DataSettings
from bets_cli.data.timecourse import Prepared, Series, TimeCourse


def _tables(paths):
    if len(paths) == 1 and len((grid := read_grid(paths[0])).header) == 1:
        return [paths[0].parent / name for name in grid.headless().text(0)]
    return paths


def input_files(settings: DataSettings) -> list[Path]:
    return _tables(settings.input)


def _course(settings, grids):
    parts = []
    for grid in grids:
        numbers = grid.numbers(range(1, len(grid.header)))
        if grid.header[0].lower() == "time":
            genes, times = grid.header[1:], grid.numbers([0])[0]
            cuts = np.flatnonzero(np.diff(times) <= 0) + 1
            parts += zip(np.split(times, cuts), np.split(numbers.T.copy(), cuts), strict=True)
        else:
            genes = grid.text(0)
            parts.append((np.arange(len(numbers), dtype=float), numbers))
    course = TimeCourse(tuple(genes), tuple(Series("all", str(i + 1), *p) for i, p in enumerate(parts)))
    values = course.stacked()
    if settings.transform == "sqrt" or (settings.transform == "auto" and 0 <= values.min() < values.max() / 4):
        course = course.with_stacked(np.sqrt(values))
    return {"none": lambda: course, "series": course.centred, "z-score": course.z_scored}[settings.centre]()


def prepare(settings, lag, table=None, sheet=None) -> Prepared:
    def read(paths):
        return _course(settings, [read_grid(path) for path in _tables(paths)]) if paths else None

    course = read(settings.input) if table is None else _course(settings, [grid_of_frame(table, "The table")])

    def chosen(path):
        found = match_names(read_gene_list(path) if path else course.genes, course.genes)
        return np.unique(found[found >= 0])

    prior = None
    if settings.prior:
        edges = read_edge_list(settings.prior)
        prior = pd.DataFrame({end: match_names(edges[end], course.genes) for end in ("regulator", "target")})
        prior = prior.assign(weight=edges["weight"]).query("regulator >= 0 and target >= 0 and weight > 0")
    return Prepared(
        course, chosen(settings.regulators), chosen(settings.targets), prior,
        read(settings.permuted), read(settings.second_permuted), [f"Read {len(course.genes)} genes."],
    )
