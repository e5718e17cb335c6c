"""The whole analysis as one call, for notebooks."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import scipy.linalg  # noqa: F401  (loads the BLAS that kernels use, so that its threads can be limited)

from bets_cli.execution.driver import run_through
from bets_cli.run.folder import EDGES
from bets_cli.workflow.resolve import resolve
from bets_cli.workflow.start import start_run

File = str | PathLike[str]


def infer(
    expression: pd.DataFrame | File | Sequence[File],
    samples: pd.DataFrame | File | None = None,
    *,
    out: File | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Infer a network, and return the ranked edge table.

    `expression` and `samples` are frames or files, in any layout that `bets run` reads. `settings`
    are its options, with underscores. `regulators` and `targets` may also be lists of names, and
    `prior` a frame. With `out`, the run folder is kept there, and a repeated call resumes it.
    """
    with TemporaryDirectory(prefix="bets-") as scratch:
        table = expression if isinstance(expression, pd.DataFrame) else None
        sheet = samples if isinstance(samples, pd.DataFrame) else None
        files = {
            "input": expression if table is None else [],
            "samples": samples if sheet is None else None,
        }
        for key in ("regulators", "targets", "prior"):
            files[key] = _as_file(settings.get(key), Path(scratch, f"{key}.tsv"))
        request = resolve(settings | files | {"out": Path(out or Path(scratch, "run"))})
        pipeline, _ = start_run(request, table, sheet)
        run_through(pipeline, request.execution)
        return pd.read_parquet(request.out / EDGES)


def _as_file(value: Any, path: Path) -> File | None:
    if value is None or isinstance(value, str | PathLike):
        return value
    is_frame = isinstance(value, pd.DataFrame)
    (value if is_frame else pd.Series(list(value))).to_csv(path, sep="\t", index=False, header=is_frame)
    return path
