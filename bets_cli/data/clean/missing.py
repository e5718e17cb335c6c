"""Missing values."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bets_cli.data.names import counted, examples
from bets_cli.data.samples.labels import Arranged
from bets_cli.errors import InputError


def complete(data: Arranged, how: str, account: list[str]) -> Arranged:
    """The data without NaN."""
    missing = np.isnan(data.values)
    if not missing.any():
        return data
    if how == "refuse":
        sample, gene = np.argwhere(missing)[0]
        raise InputError(
            f"{data.source}: {data.genes[gene]} has no value in {data.samples['name'][sample]}. "
            "Supply it, or give --missing fill or drop."
        )
    empty = missing.all(axis=1)
    if empty.all():
        raise InputError(f"{data.source} holds no numbers. If they are formulas, save their values.")
    present = pd.Series(~empty).groupby(data.samples["series"])
    is_inside = (present.cumsum() > 0) & (present.cumsum() < present.transform("sum"))
    kept = ~empty | (is_inside.to_numpy() & (how == "fill"))
    for verb, chosen in (("Dropped", ~kept), ("Interpolated", empty & kept)):
        if chosen.any():
            names = examples(data.samples["name"][chosen])
            account.append(f"{verb} {counted(chosen.sum(), 'sample')} with every value missing: {names}.")
    data = replace(data, samples=data.samples[kept].reset_index(drop=True), values=data.values[kept])
    missing, empty = missing[kept], empty[kept]
    unusable = missing[~empty].mean(axis=0) > (0.5 if how == "fill" else 0)
    for rows in data.series_rows():
        unusable |= missing[rows].all(axis=0)
    if unusable.any():
        reason = "missing in a whole series or in most samples" if how == "fill" else "with missing values"
        account.append(
            f"Dropped {counted(unusable.sum(), 'gene')} {reason}: {examples(data.genes[unusable])}."
        )
        data = replace(data, genes=data.genes[~unusable], values=data.values[:, ~unusable])
    if cells := missing[~empty][:, ~unusable].sum():
        account.append(f"Filled {counted(cells, 'missing value')} by linear interpolation over time.")
    times = data.samples["time"].to_numpy()
    for rows in data.series_rows():
        _fill(times[rows], data.values[rows[0] : rows[-1] + 1])
    return data


def _fill(times: np.ndarray, values: np.ndarray) -> None:
    """In place: on the line between the nearest values, or at an end, equal to the nearest."""
    missing = np.isnan(values)
    points, last = np.arange(len(times))[:, None], len(times) - 1
    before = np.maximum.accumulate(np.where(missing, -1, points))[missing]
    after = np.minimum.accumulate(np.where(missing, last + 1, points)[::-1])[::-1][missing]
    before, after = np.where(before < 0, after, before), np.where(after > last, before, after)
    point, gene = np.nonzero(missing)
    share = (times[point] - times[before]) / np.where(after > before, times[after] - times[before], np.inf)
    values[missing] = values[before, gene] + share * (values[after, gene] - values[before, gene])
