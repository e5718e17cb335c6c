"""Impurity importances of regression forests."""

from bets_cli.solvers.forest.trees import importances

__all__ = ["importances"]
