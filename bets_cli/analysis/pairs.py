"""The gene pairs that a run could have called edges, each known by one number."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def positions(names: pa.ChunkedArray | pd.Series, genes: Sequence[str] | pd.Index) -> np.ndarray:
    """Where each name stands in `genes`; -1 if it does not."""
    text = names if isinstance(names, pa.ChunkedArray) else pa.array(names.astype(str), pa.string())
    return pc.index_in(text, pa.array(genes, pa.string())).fill_null(-1).to_numpy().astype(np.int64)


class Pairs:
    """Each regulator with each target other than itself. Undirected, a pair and its reverse are one."""

    def __init__(
        self, regulators: Sequence[str] | pd.Index, targets: Sequence[str] | pd.Index, directed: bool = True
    ) -> None:
        self.directed = directed
        self.genes = pd.Index(regulators).union(pd.Index(targets)).sort_values()
        # The extra False is what position -1, an unknown gene, finds.
        self.is_regulator = np.append(self.genes.isin(regulators), False)
        self.is_target = np.append(self.genes.isin(targets), False)
        both = int(np.sum(self.is_regulator & self.is_target))
        self.count = len(regulators) * len(targets) - both - (0 if directed else both * (both - 1) // 2)

    def numbers(self, edges: pa.Table | pd.DataFrame) -> np.ndarray:
        """Each row's pair; -1 where it is not one of these."""
        first, second = positions(edges["regulator"], self.genes), positions(edges["target"], self.genes)
        allowed = self.is_regulator[first] & self.is_target[second]
        if not self.directed:
            allowed |= self.is_regulator[second] & self.is_target[first]
            first, second = np.minimum(first, second), np.maximum(first, second)
        return np.where(allowed & (first != second), first * len(self.genes) + second, -1)

    def ends(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two genes of each pair, as positions in `genes`."""
        return np.divmod(numbers, len(self.genes))
