"""Directed, signed gene regulatory networks from expression time courses."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bets_cli.api import infer

__version__ = "0.1.0"
__all__ = ["__version__", "infer"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `bets --help` does not pay for numpy.
    if name == "infer":
        from bets_cli.api import infer

        return infer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
