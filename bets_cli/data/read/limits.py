"""The largest tables that are read."""

from bets_cli.errors import InputError

MAX_GENES = 250_000
MAX_SAMPLES = 20_000
MAX_VALUES = 250_000_000


def check_width(source: str, columns: int, rows: int = 1) -> None:
    if columns > MAX_GENES + 100:  # room for columns of labels
        raise InputError(
            f"{source} has {columns:,} columns, and the limits are {MAX_GENES:,} genes and {MAX_SAMPLES:,} "
            "samples. Leave some out."
        )
    if columns * rows > MAX_VALUES:
        raise InputError(
            f"{source} has {columns * rows:,} cells, and the limit is {MAX_VALUES:,}. Leave some out."
        )


def check_size(source: str, genes: int, samples: int) -> None:
    sizes = {"genes": (genes, MAX_GENES), "samples": (samples, MAX_SAMPLES)}
    for noun, (size, limit) in (sizes | {"values": (genes * samples, MAX_VALUES)}).items():
        if size > limit:
            raise InputError(f"{source} has {size:,} {noun}, and the limit is {limit:,}. Leave some out.")
