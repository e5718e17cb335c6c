"""Matching, ordering and quoting the names that users type."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd


def folded(name: str) -> str:
    """A name without its letter case, and with one spelling of each accent."""
    return unicodedata.normalize("NFKC", name).casefold()


def label_key(label: str) -> str:
    """What stays the same when a label is typed again: WT and wt., or 1 and 1.0."""
    return re.sub(r"(?<=\d)\.0+$|\.$", "", " ".join(folded(label).split()))


def _unversioned(name: str) -> str:
    return re.sub(r"^(ens[a-z]*\d+)\.\d+$", r"\1", name.casefold())


def match_names(
    names: Iterable[str],
    known: Iterable[str],
    loosely: Sequence[Callable[[str], str]] = (folded, _unversioned),
) -> np.ndarray:
    """Each name's position in `known`, or -1.

    An exact match comes first. Letter case and Ensembl versions are then ignored, where that leaves one.
    """
    codes, distinct = pd.factorize(pd.Index(names, dtype=object))
    known = list(known)
    found = np.full(len(distinct), -1)
    for key in (str, *loosely):
        lacking = np.flatnonzero(found < 0)
        if not lacking.size:
            break
        keys = [key(name) for name in known]
        uses = Counter(keys)
        positions = {text: position for position, text in enumerate(keys) if uses[text] == 1}
        found[lacking] = [positions.get(key(name), -1) for name in distinct[lacking]]
    return found[codes]


def plain(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def natural_key(name: str) -> list[str | int]:
    """Sorts rep2 before rep10."""
    parts = re.split(r"(\d{1,18})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, uses in Counter(names).items() if uses > 1]


def examples(names: Iterable[object], most: int = 4) -> str:
    """The first few names, for a message."""
    names = list(names)
    shown = ", ".join(" ".join(str(name).split())[:60] or "(empty)" for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 or noun.endswith("s") else "s")
