"""Regressing out batches and other covariates that the user supplies."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bets_cli.data.names import examples, repeated
from bets_cli.data.read.files import read_grid
from bets_cli.data.read.numbers import holds_text, is_missing
from bets_cli.data.samples.labels import Arranged
from bets_cli.data.samples.sheet import find_samples
from bets_cli.errors import InputError


def remove_covariates(data: Arranged, path: Path | None, account: list[str]) -> Arranged:
    """Fitted beside a mean for each condition and time, as limma's removeBatchEffect does with a design."""
    batches = data.samples.filter(regex="^batch:").rename(columns=lambda name: name.removeprefix("batch:"))
    covariates = pd.concat([batches, _read(path, data.samples["name"])], axis=1) if path else batches
    if not covariates.shape[1]:
        return data
    columns = pd.get_dummies(covariates).to_numpy(dtype=float)
    columns = columns - columns.mean(axis=0)
    columns /= np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), np.inf)
    points = [data.samples["condition"], data.samples["time"]]
    within = columns - pd.DataFrame(columns).groupby(points).transform("mean").to_numpy()
    is_separable = np.linalg.matrix_rank(within, tol=1e-8) == np.linalg.matrix_rank(columns, tol=1e-8)
    effects = np.linalg.pinv(within if is_separable else columns, rcond=1e-10) @ data.values
    account.append(
        f"Regressed out {examples(covariates.columns)}"
        + (
            ", keeping what each condition's replicates share."
            if is_separable
            else ". This design cannot tell that from condition and time, so some real change went with it."
        )
    )
    return replace(data, values=data.values - columns @ effects)


def _read(path: Path, samples: pd.Series) -> pd.DataFrame:
    grid = read_grid(path)
    names = grid.text(0)
    if twice := repeated(names):
        raise InputError(f"{path} has duplicate samples: {examples(twice)}. Keep one row for each.")
    rows = find_samples(samples, names)
    if (rows < 0).any() or len(grid.header) < 2:
        raise InputError(
            f"{path} has no covariates for {examples(samples[rows < 0])}; its first column has "
            f"{examples(names)}. Give it a row for each sample, with the sample's name first."
        )
    covariates = []
    for column in range(1, len(grid.header)):
        cells = np.array(grid.text(column), dtype=object)[rows]
        if lacking := [name for name, cell in zip(samples, cells, strict=True) if is_missing(cell)]:
            raise InputError(f"{path}: {grid.header[column]} is missing for {examples(lacking)}. Fill it in.")
        is_category = holds_text(grid.columns[column]) or "batch" in grid.header[column].lower()
        covariates.append(pd.Series(cells if is_category else grid.numbers([column])[0, rows]))
    return pd.concat(covariates, axis=1, keys=grid.header[1:])
