"""Tables that people open in a spreadsheet, where a name must not run as a formula."""

from typing import TextIO

import pandas as pd

FORMULA_START = r"^(?=\s*[=+\-@]|[\t\r])"


def write_tsv(frame: pd.DataFrame, file: TextIO, *, header: bool = True) -> None:
    """Write `frame`, with an apostrophe before any text that a spreadsheet would evaluate."""
    text = frame.select_dtypes(include=["object", "string", "category"]).astype("string")
    guarded = {name: column.str.replace(FORMULA_START, "'", regex=True) for name, column in text.items()}
    frame.assign(**guarded).to_csv(file, sep="\t", index=False, header=header, lineterminator="\n")
