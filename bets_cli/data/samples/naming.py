"""Times, conditions and replicates from the samples' names, when there is no sheet."""

import re

import numpy as np
import pandas as pd

from bets_cli.data.names import examples
from bets_cli.data.read.times import UNIT, is_time, parse_times
from bets_cli.data.samples.labels import ONLY_CONDITION, Labels
from bets_cli.errors import InputError

REPLICATE = re.compile(r"(?<![a-z])(?:replicate|biorep|rep|br|r)[ _.-]?(\d+)(?![\da-z])", re.IGNORECASE)
# Inside a name, only a unit shows that a number is a time.
_TIME = re.compile(
    rf"(?<![a-z\d])(?:t?\d+(?:[.p]\d+)?[ ]?{UNIT}(?:\d+m(?:in)?)?|(?:day|week|zt|ct)[ _]?\d+)(?![a-z\d])",
    re.IGNORECASE,
)
_LAST_MARK = re.compile(r"(?<![a-z\d])(\d+|[a-h])(?:\.bam)?$", re.IGNORECASE)
_EDGES = " _.-,"


def label_by_pattern(source: str, samples: pd.DataFrame, pattern: str) -> Labels:
    by_name, by_title = ([re.search(pattern, name) for name in samples[key]] for key in ("name", "title"))
    matches = [match for match in (by_title if all(by_title) and not all(by_name) else by_name) if match]
    if len(matches) < len(samples):
        unmatched = [name for name, match in zip(samples["name"], by_name, strict=True) if not match]
        raise InputError(
            f"{source}: --sample-pattern does not match {examples(unmatched)}. "
            "Change it, or leave those out with --drop-samples."
        )
    groups = pd.DataFrame([match.groupdict("") for match in matches], index=samples.index)
    return _labelled(source, samples.assign(**groups), groups["time"].tolist())


def label_by_position(source: str, samples: pd.DataFrame, setting: str) -> Labels:
    """From --times: `order`, or a time for each column of a table."""
    position = samples["position"].to_numpy()
    if setting.strip().lower() == "order":
        return Labels(source, samples.assign(time=position.astype(float), condition=ONLY_CONDITION))
    listed = re.split(r"\s*[,;]\s*" if re.search("[,;]", setting) else r"\s+", setting.strip(" ,;[]"))
    if (wrong := samples["columns"][samples["columns"] != len(listed)]).size:
        raise InputError(
            f"--times gives {len(listed)} times, but {source} has {wrong.iloc[0]} samples. "
            "Give one time for each column, or `order`."
        )
    times, unit = parse_times(listed, None, "", lambda row: "--times")
    return Labels(source, samples.assign(time=times[position], condition=ONLY_CONDITION), unit)


def label_by_header(source: str, samples: pd.DataFrame) -> Labels | None:
    """Where each name is a time and no more."""
    names = _without_suffixes(samples["name"].tolist())
    if not all(map(is_time, names)):
        return None
    # In t00, t05, t1 the second is half an hour, or is it?
    digits = [re.sub(r"\D", "", name) for name in names if re.fullmatch(r"\D*\d+", name)]
    if len(set(map(len, digits))) > 1 and any(re.match(r"0+[1-9]", number) for number in digits):
        return None
    return _labelled(source, samples, names)


def label_by_units(source: str, samples: pd.DataFrame, account: list[str]) -> Labels | None:
    """Where each name holds one time with its unit, as wt_30min_rep2 does."""
    for key in ("name", "title"):
        names = samples[key].tolist()
        if not all(len(_TIME.findall(name)) == 1 for name in names):
            continue
        times = [_TIME.findall(name)[0] for name in names]
        # In wt_1.30min, the 1 may be a replicate or a part of the time.
        if not all(map(is_time, times)) or any(re.search(r"\.\d*0\D|\.\d\d\d", time) for time in times):
            continue
        rest = [_TIME.sub("", name).strip(_EDGES) for name in names]
        if len({len(re.findall(r"\d+", text)) for text in rest}) > 1:  # wt_0_5h beside wt_1h
            continue
        for mark in (REPLICATE, _LAST_MARK):
            if all(len(mark.findall(text)) == 1 for text in rest):
                samples = samples.assign(replicate=[mark.findall(text)[0] for text in rest])
                rest = [mark.sub("", text).strip(_EDGES) for text in rest]
                break
        if len(set(rest)) > len(rest) / 2:
            return None
        labels = _labelled(source, samples.assign(condition=rest) if len(set(rest)) > 1 else samples, times)
        last = labels.samples.iloc[-1]
        parts = [f"{role} {last[role]}" for role in ("condition", "replicate") if role in last]
        account.append(f"Read the samples' names: {names[-1]} is time {times[-1]}, {', '.join(parts)}.")
        return labels
    return None


def _labelled(source: str, samples: pd.DataFrame, written: list[str]) -> Labels:
    names = samples["name"].tolist()
    times, unit = parse_times(written, None, "", lambda row: f"{source}, sample {names[row]}")
    return Labels(
        source, samples.assign(time=times, condition=samples.get("condition", ONLY_CONDITION)), unit
    )


def _without_suffixes(names: list[str]) -> list[str]:
    """pandas and R turn the header 0,0,3,3 into 0, 0.1, 3, 3.1."""
    seen: dict[str, int] = {}
    stems = []
    for name in names:
        stem, _, suffix = name.rpartition(".")
        stems.append(stem if suffix == str(seen.get(stem)) else name)
        seen[stems[-1]] = seen.get(stems[-1], 0) + 1
    uses = np.array(list(seen.values()))
    return stems if (uses > 1).sum() > max(len(uses) / 2, 1) and uses.max() < 10 else names
