"""The classes that an annotation table puts genes in."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bets_cli.analysis.genes import NO_VALUE, Genes, named_column
from bets_cli.data.names import label_key
from bets_cli.data.read.numbers import is_number
from bets_cli.errors import InputError

logger = logging.getLogger(__name__)

YES, NO = ("true", "yes", "y", "x"), ("false", "no", "n")
OTHER = "other"
MAX_CLASSES = 500
MAX_NUMBERED_CLASSES = 30  # more numbers than this are measurements, not clusters


def read_classes(path: Path, genes: Genes, columns: Sequence[str] = ()) -> pd.DataFrame:
    """Whether each gene is in each class. Genes in none, or not in the table, make the class `other`."""
    rows = genes.read_table(path)
    classes = {path.stem: rows.index.to_numpy()} if rows.columns.empty else {}
    for column in dict.fromkeys(named_column(rows, name, path) for name in columns) or rows:
        found = _classes_of(rows[column], path)
        if columns or _is_grouping(found):
            classes |= {
                f"{column} {name}" if name in classes or is_number(name) else name: found[name]
                for name in found
            }
        else:
            logger.info(
                f"Left out the column '{column}', which holds names or numbers; --column would use it."
            )
    if not classes:
        raise InputError(
            f"{path} has no gene classes. Add a 0/1 column, or one that names each gene's class."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(f"{path} has {len(classes):,} classes; the limit is {MAX_CLASSES}. Keep fewer.")
    everyone = pd.RangeIndex(len(genes.names))
    member = pd.DataFrame({name: everyone.isin(found) for name, found in classes.items()}, index=genes.names)
    rest = ~member.any(axis=1)
    return member.assign(**{OTHER: rest}) if rest.any() and OTHER not in member else member


def _classes_of(cells: pd.Series, path: Path) -> dict[str, np.ndarray]:
    """A yes/no column is one class. In any other, each cell lists its gene's classes."""
    keys = _keys(cells)
    numbers = pd.to_numeric(keys, errors="coerce")
    yes, no = keys.isin(YES) | (numbers == 1), keys.isin(NO) | (numbers == 0)
    odd = ~(yes | no | keys.isin(NO_VALUE))
    if not odd.any():
        return {str(cells.name): cells.index[yes].to_numpy()} if (yes | no).any() else {}
    if odd.mean() < 0.5 < (yes | no).mean() and numbers[odd].isna().all():
        raise InputError(
            f"{path} has '{cells[odd].iloc[0]}' in the yes/no column {cells.name}. Make it 1 or 0."
        )
    # A comma before a space is more often part of a name: "transcription, DNA-templated".
    names = cells.str.split(r"[;|]|,(?! )").explode().str.strip()
    parts = names.str.split(", ").explode()
    names = parts if parts.nunique() <= names.nunique() else names
    names = names[~_keys(names).isin([*NO_VALUE, OTHER, "none"])]
    spellings, genes = names.to_numpy(), names.index.to_numpy()
    rows = names.groupby(_keys(names).to_numpy()).indices
    both = rows.pop("both") if "both" in rows and len(rows) == 3 else np.arange(0)
    return {min(spellings[found]): genes[np.concatenate([found, both])] for found in rows.values()}


def _keys(cells: pd.Series) -> pd.Series:
    return cells.map({cell: label_key(cell) for cell in cells.unique()})


def _is_grouping(classes: dict[str, np.ndarray]) -> bool:
    """Identifiers and descriptions put most genes in a class of their own."""
    sizes = np.array([len(members) for members in classes.values()])
    if len(sizes) > MAX_NUMBERED_CLASSES and all(map(is_number, classes)):
        return False
    return len(sizes) <= 2 or 2 * np.sum(sizes == 1) <= sizes.sum()
