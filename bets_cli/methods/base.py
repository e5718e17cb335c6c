"""What a method provides. The run folder, executors, q-values and reports then come for free."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Generic, TypeVar, cast

import pyarrow as pa

from bets_cli.methods.settings import Settings
from bets_cli.methods.study import Study
from bets_cli.run.pipeline import Stage

MethodSettings = TypeVar("MethodSettings", bound=Settings)


class Method(ABC, Generic[MethodSettings]):
    settings_model: ClassVar[type[Settings]]
    paper: ClassVar[Mapping[str, Any]]  # the settings of `--preset paper`
    citations: ClassVar[tuple[str, ...]]
    uses_prior: ClassVar[bool] = False

    def __init__(self, study: Study) -> None:
        self.study = study
        self.settings = cast(MethodSettings, study.settings)

    @property
    def null_datasets(self) -> range:
        """The surrogates whose scores `scores` gives."""
        return self.study.datasets[1:]

    @abstractmethod
    def stages(self) -> list[Stage]:
        """The stages between `permute` and `aggregate`.

        Called whenever a run is opened, so it lists the tasks and computes nothing. It raises
        `InputError` if the data do not suit the settings, before the run folder appears.
        """

    @abstractmethod
    def scores(self) -> Iterator[pa.Table]:
        """The scores of every target on every dataset, a block at a time, as `best_scores` makes them."""

    @abstractmethod
    def describe(self) -> str:
        """What was done, in a few sentences fit for a manuscript's methods section."""
