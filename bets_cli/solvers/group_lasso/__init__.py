"""Exact paths of the group lasso, and so of the lasso and the adaptive lasso."""

from bets_cli.solvers.group_lasso.paths import GroupLasso, Paths, lengths

__all__ = ["GroupLasso", "Paths", "lengths"]
