"""Labelled samples to series."""

import re

import numpy as np
import pandas as pd

from bets_cli.data.names import counted, examples, label_key, match_names, natural_key
from bets_cli.data.read.table import Table, merged
from bets_cli.data.samples.labels import Arranged, Labels
from bets_cli.data.samples.naming import REPLICATE
from bets_cli.data.settings import DataSettings
from bets_cli.errors import InputError

SERIES = ["condition", "replicate"]
POINT = [*SERIES, "time"]
CONTROL = re.compile(
    r"(^|_)(control|ctr?l|untreated|unstim[a-z]*|uninfected|mock|vehicle|dmso|baseline)(_|$)", re.IGNORECASE
)


def arrange(table: Table, labels: Labels, settings: DataSettings, account: list[str]) -> Arranged:
    """Series go in the order of their labels, so the order of the columns and of the sheet is immaterial."""
    samples, values = _one_spelling(labels, account), table.values
    if settings.merge_samples:
        samples, values = _merge(samples, values, settings.merge_samples, account)
    if "replicate" not in samples:
        samples = samples.assign(replicate=_pair(samples, table.is_stacked, account))
    _check_distinct(labels.source, samples)
    if settings.shared_control:
        samples = _share_controls(samples, account)
    if (unlabelled := samples["name"][samples["condition"] == ""]).size:
        raise InputError(f"{labels.source}: no condition is given for {examples(unlabelled)}. Fill it in.")
    if settings.conditions:
        samples = _choose_conditions(labels.source, samples, settings.conditions, account)
    samples = _sorted(samples, POINT)
    series = samples[SERIES].drop_duplicates()
    is_enough = series["replicate"].is_unique and (
        series["condition"].nunique() == 1 or not series["replicate"].str.isdigit().any()
    )
    names = samples["replicate"] if is_enough else samples["condition"] + "_" + samples["replicate"]
    rows = samples.index.to_numpy()
    return Arranged(
        table.source,
        np.array(table.genes, dtype=object),
        samples.assign(series=names.to_numpy()).reset_index(drop=True),
        values if np.array_equal(rows, np.arange(len(values))) else values[rows],
        labels.time_unit,
    )


def _sorted(samples: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    def rank(column: pd.Series) -> pd.Series:
        if column.name in ("time", "file"):
            return column
        ordered = sorted(set(column), key=lambda name: (natural_key(name), name))
        return column.map({name: position for position, name in enumerate(ordered)})

    return samples.sort_values(columns, key=rank, kind="stable")


def _one_spelling(labels: Labels, account: list[str]) -> pd.DataFrame:
    """WT and wt are one label, unless each has a full set of samples, as genotypes AA and Aa would."""
    samples = labels.samples.copy()
    roles = [role for role in POINT if role in samples]
    for role in roles[:-1]:
        others = [other for other in roles if other != role]
        for _, alike in samples.groupby(samples[role].map(label_key)):
            spellings = alike.groupby(role)
            if (
                len(spellings) > 1
                and len({frozenset(map(tuple, own[others].values)) for _, own in spellings}) > 1
            ):
                samples.loc[alike.index, role] = spellings.size().idxmax()
                account.append(f"Took {' and '.join(spellings.groups)} as the same {role}.")
    if "replicate" in samples and (unlabelled := samples["name"][samples["replicate"] == ""]).size:
        raise InputError(f"{labels.source}: no replicate is given for {examples(unlabelled)}. Fill it in.")
    return samples


def _merge(
    samples: pd.DataFrame, values: np.ndarray, how: str, account: list[str]
) -> tuple[pd.DataFrame, np.ndarray]:
    key = POINT if "replicate" in samples else ["file", "name"]
    if not samples.duplicated(key).any() and "replicate" not in samples:
        key = ["file", "condition", "time"]
    first = ~samples.duplicated(key)
    account.append(f"Merged {len(samples):,} samples into {first.sum():,} by {how}.")
    groups = samples.groupby(key).ngroup().to_numpy()
    return samples[first].reset_index(drop=True), merged(values[samples.index], groups, how)


def _pair(samples: pd.DataFrame, is_stacked: bool, account: list[str]) -> pd.Series:
    """Replicate labels for samples that have none."""
    point = ["condition", "time"]
    depth = samples.groupby(point).size().max()
    before = samples.groupby("condition")[["time", "file"]].shift()
    starts = ~(samples["time"] > before["time"]) | (samples["file"] != before["file"])
    runs = starts.groupby(samples["condition"]).cumsum()
    lengths = runs.groupby([samples["condition"], runs]).size()
    if is_stacked and "pairing" not in samples and (lengths.median() if depth > 1 else lengths.min()) >= 3:
        return runs.astype(str)
    if depth == 1:
        return pd.Series("1", samples.index)
    if not samples.duplicated([*point, "file"]).any():
        return samples.groupby("condition")["file"].rank(method="dense").astype(int).astype(str)
    marks = samples["name"].str.extract(REPLICATE, expand=False)
    for source, labels in (("their names", marks), ("the sheet's other columns", samples.get("pairing"))):
        if labels is None or labels.isna().any():
            continue
        if not samples.assign(replicate=labels).duplicated(POINT).any():
            account.append(f"No replicates were given, so samples were paired into series by {source}.")
            return labels
    is_named = samples["name"].is_unique and not samples["name"].str.startswith("line ").all()
    if not is_named and runs.max() == depth and lengths.min() > 1 and "pairing" not in samples:
        account.append("No replicates were given, so a new series starts where time stops increasing.")
        return runs.astype(str)
    account.append(
        "No replicates were given, so the first sample of each time was put in series 1, the second in "
        f"series 2, and so on, in the order of {'their names' if is_named else 'the table'}."
    )
    order = ["file", *["pairing"] * ("pairing" in samples), *["name"] * is_named]
    return (_sorted(samples, order).groupby(point).cumcount() + 1).astype(str)


def _check_distinct(source: str, samples: pd.DataFrame) -> None:
    clashing = samples[samples.duplicated(POINT, keep=False)]
    if len(clashing):
        (condition, replicate, time), same = next(iter(clashing.groupby(POINT, sort=False)))
        raise InputError(
            f"{source}: {examples(same['name'])} are all condition {condition}, replicate {replicate}, time "
            f"{time:g}. Tell them apart with --condition-column or --replicate-column, or give "
            "--merge-samples sum or mean."
        )


def _share_controls(samples: pd.DataFrame, account: list[str]) -> pd.DataFrame:
    """Conditions that lack the first time start from a control: the one whose label is most like theirs."""
    start = _sorted(samples[samples["time"] == samples["time"].min()], ["replicate"])
    started = set(start["condition"])
    later = samples.drop(start.index)["condition"].unique()
    controls = started.difference(later)
    if not controls and all(CONTROL.search(condition) for condition in started):
        controls = started
    copies, spent = [], set()
    for condition in sorted(set(later) - started):
        likeness = {name: len(set(name.split("_")) & set(condition.split("_"))) for name in controls}
        best = [name for name in controls if likeness[name] == max(likeness.values())]
        if len(best) == 1:
            copies.append(
                _starts(start[start["condition"] == best[0]], samples[samples["condition"] == condition])
            )
            spent.update(best)
            account.append(
                f"Started {condition} from the shared control {best[0] or 'samples'} "
                f"at time {start['time'].iloc[0]:g}."
            )
    return pd.concat([samples[~samples["condition"].isin(spent.difference(later))], *copies])


def _starts(control: pd.DataFrame, treated: pd.DataFrame) -> pd.DataFrame:
    """A control sample for each treated series: of the same replicate, or else in turn."""
    firsts = _sorted(treated, ["replicate", "time"]).drop_duplicates("replicate")
    same = match_names(firsts["replicate"], control["replicate"])
    chosen = control.iloc[np.where(same >= 0, same, np.arange(len(firsts)) % len(control))]
    # A stimulus level holds until the next point, so it must be the treated series' own.
    return chosen.assign(
        **{role: firsts[role].to_numpy() for role in (*SERIES, "stimulus") if role in firsts}
    )


def _choose_conditions(
    source: str, samples: pd.DataFrame, wanted: list[str], account: list[str]
) -> pd.DataFrame:
    known = samples["condition"].unique()
    names = [part.strip() for text in wanted for part in ([text] if text in known else text.split(","))]
    found = match_names(names, known)
    if (found < 0).any():
        raise InputError(
            f"{source} has no condition '{names[found.argmin()]}'. "
            f"Give --conditions from {examples(known, 12)}."
        )
    if len(others := np.delete(known, found)):
        account.append(f"Left out {counted(len(others), 'condition')}, as asked: {examples(others)}.")
    return samples[samples["condition"].isin(known[found])]
