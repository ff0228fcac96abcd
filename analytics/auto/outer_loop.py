"""The outer cross-validation, which repeats a whole search without each fold."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from analytics.core.progress import Progress
from analytics.errors import InputError
from analytics.fitting.committee import Committee
from analytics.fitting.ensemble import Ensemble
from analytics.fitting.pretreatments import applied, usual_steps
from analytics.fitting.problem import FitProblem
from analytics.fitting.recipe import Recipe
from analytics.fitting.search_record import DESIGNS, Design, LeaderboardRow
from analytics.folds.folds import Folds
from analytics.models.model import Training
from analytics.preprocessing.chain import Chain
from analytics.preprocessing.step import Step
from analytics.spectra import Spectra

MOST_THREADS = 4
# Numbers in the spectra and their kernel. With fewer, threads lose more by waiting for the GIL
# than they gain.
WORTH_THREADS = 120_000
SEARCHING = 0.8  # the share of the progress bar that the rounds of the search take

Watch = Callable[[list[LeaderboardRow]], None]


class Search(ABC):
    """One search on one set of training rows."""

    later_rounds: ClassVar[int]  # after the one for each pretreatment

    @abstractmethod
    def rounds(self) -> Iterator[None]:
        """Cheap candidates come first, and the best go on. After any round there is a result."""

    @abstractmethod
    def model(self, design: Design) -> Ensemble | Committee: ...

    @abstractmethod
    def leaderboard(self) -> list[LeaderboardRow]: ...


Searching = TypeVar("Searching", bound=Search)
Judged = TypeVar("Judged")


@dataclass(frozen=True)
class Outcome(Generic[Searching, Judged]):
    whole: Searching  # the search on all rows
    judged: list[Judged]  # for each fold
    rounds: int
    complete: bool

    def recipes(self, problem: FitProblem) -> dict[Design, Recipe]:
        searched, recipes = len(self.whole.leaderboard()), {}
        for design in DESIGNS:
            model = self.whole.model(design)
            changes: dict[str, Any] = {"model": model, "searched": searched}
            if design != "ensemble":
                only = model.members[0]
                changes |= {"steps": [*problem.recipe.steps, *only.steps], "model": only.model}
            recipes[design] = problem.recipe.model_copy(update=changes)
        return recipes


@dataclass(frozen=True)
class OuterLoop:
    enough: Callable[[int], bool]  # given the number of rounds so far
    progress: Progress
    watch: Watch | None = None

    def run(
        self,
        problem: FitProblem,
        folds: Folds,
        begin: Callable[[Training, list[Chain]], Searching],
        judge: Callable[[Searching, Spectra], Judged],
        finish: Callable[[Searching], object] = id,
        share: Callable[[Chain, Spectra], object] = lambda chain, treated: None,
    ) -> Outcome[Searching, Judged]:
        """`judge` gets each fold's search and withheld rows, and `finish` the search on all.

        Before the searches begin, `share` gets each pretreatment and all rows after it.
        """

        def pretreatment(steps: list[Step]) -> Chain | None:
            if found := applied(steps, problem.shared):
                share(*found)
            return found[0] if found else None

        with _threads(problem.shared) as threads:
            chains = list(filter(None, threads.map(pretreatment, usual_steps(problem.shared))))
            trainings, withheld = zip(*(problem.fold(folds, one) for one in folds), strict=True)
            if min(training.spectra.table["sample"].nunique() for training in trainings) < 4:
                column = problem.recipe.validation.unit_column(problem.raw)
                raise InputError(
                    f'Holding out one "{column}" leaves fewer than 4 samples to search on.'
                    ' Group by another column, or by "sample".'
                )
            whole, *outer = (begin(training, chains) for training in [problem.whole, *trainings])

            # All searches advance in step, so that a budget cuts those in the outer loop as short
            # as the one that they judge.
            searches, rounds, complete = [one.rounds() for one in [whole, *outer]], 0, True
            while not all(list(threads.map(lambda search: next(search, True), searches))):
                rounds += 1
                self.progress(SEARCHING * rounds / (len(chains) + whole.later_rounds))
                if self.watch:
                    self.watch(whole.leaderboard())
                if self.enough(rounds):
                    complete = False
                    break

            final, judged = threads.submit(finish, whole), []
            for number, one in enumerate(threads.map(judge, outer, withheld)):
                self.progress(SEARCHING + (1 - SEARCHING) * number / len(outer))
                judged.append(one)
            final.result()
            return Outcome(whole, judged, rounds, complete)


@contextmanager
def _threads(spectra: Spectra) -> Iterator[ThreadPoolExecutor]:
    """The folds share the cores: the matrices are too small for the BLAS to share them well."""
    import scipy.linalg  # noqa: F401  # has a BLAS of its own, which must be loaded to be limited
    from threadpoolctl import threadpool_limits

    is_small = len(spectra) * (len(spectra) + len(spectra.axis)) < WORTH_THREADS
    threads = ThreadPoolExecutor(1 if is_small else min(os.cpu_count() or 1, MOST_THREADS))
    with threadpool_limits(1):
        try:
            yield threads
        finally:
            threads.shutdown(cancel_futures=True)
