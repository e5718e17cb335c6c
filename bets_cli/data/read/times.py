"""Times as people write them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from bets_cli.data.read.numbers import is_number, to_numbers
from bets_cli.errors import InputError

SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "wk": 604_800}
UNIT = r"(?:seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|hp[a-z]|h|days?|dp[a-z]|d|weeks?|wks?|w)"
_UNIT_BY_LETTER = {unit[0]: unit for unit in SECONDS}
_NUMBER = r"(?:\d+(?:[._,p]\d+)?|\.\d+)"
_LABEL = r"(?:time[ _]?(?:point)?|tp|t|x|zt|ct)?[ _=]*"
_AFTER = re.compile(rf"{_LABEL}([-+]?)({_NUMBER})(?:[ _-]*({UNIT})\.?(?:[ _]*({_NUMBER})[ _]*({UNIT})?)?)?")
_BEFORE = re.compile(rf"({UNIT})[ _.]*(-?)({_NUMBER})")
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d))?")


def unit_of(word: str | None) -> str | None:
    return _UNIT_BY_LETTER[word[0]] if word else None


def parse_time(text: str) -> tuple[float, str | None] | None:
    """A number and its unit, or None if this is no time."""
    text = text.strip().lower().replace("\u2212", "-").replace("\u00a0", " ")
    if match := _AFTER.fullmatch(text):
        sign, number, word, rest, rest_word = match.groups()
        value, unit = _float(number), unit_of(word)
        if rest and unit:  # 1h30, 1d 12h
            if not rest_word and unit != "h":
                return None
            value += _float(rest) * SECONDS[unit_of(rest_word) or "min"] / SECONDS[unit]
        return -value if sign == "-" else value, unit
    # S1, M2 and W3 are more often samples, mice and wells.
    if (match := _BEFORE.fullmatch(text)) and match[1] not in "smw":
        return _float(match[2] + match[3]), unit_of(match[1])
    if match := _CLOCK.fullmatch(text):
        return sum(int(part or 0) / 60**place for place, part in enumerate(match.groups())), "h"
    return None


def is_time(text: str) -> bool:
    return parse_time(text) is not None


def parse_times(
    cells: Sequence[str], unit: str | None, separator: str, place: Callable[[int], str]
) -> tuple[np.ndarray, str | None]:
    """All in one unit: `unit` if a heading gave it, or else the commonest."""
    if all(map(is_number, cells)):
        column = pa.chunked_array([cells], pa.string())
        return to_numbers([column], separator, lambda _, row: place(row))[0] + 0.0, unit
    parsed = {}
    for row, cell in enumerate(cells):
        if (time := parse_time(cell)) is None:
            fault = f"'{cell[:40]}' is not a time" if cell else "the time is missing"
            raise InputError(
                f"{place(row)}: {fault}. Write the time since the start, as in 0.5, 30min or 2h."
            )
        parsed[cell] = time
    uses = Counter(own for value, own in set(parsed.values()) if own)
    if unit is None and uses:
        unit = max(uses, key=lambda own: (uses[own], SECONDS[own]))
        if bare := [cell for cell, (value, own) in parsed.items() if value and not own]:
            raise InputError(
                f"{place(cells.index(bare[0]))}: the time '{bare[0]}' has no unit, while others have. Add it."
            )
    return np.array([in_unit(*parsed[cell], unit) for cell in cells]), unit


def in_unit(value: float, own: str | None, unit: str | None) -> float:
    """Rounded, so that 6min and 0.1h are the same time."""
    return round(value * SECONDS[own] / SECONDS[unit] if own and unit else value, 10) + 0.0


def _float(number: str) -> float:
    return float(re.sub("[_,p]", ".", number))
