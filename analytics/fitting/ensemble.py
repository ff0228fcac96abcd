from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from analytics.arrays import Array, Mask
from analytics.core.declaration import Declaration, one_of
from analytics.core.exhibits import Exhibit, Table
from analytics.core.stored import Stored
from analytics.core.subspace import Subspace
from analytics.fitting.inner_validation import chosen_setting
from analytics.models import MODELS
from analytics.models.adaptable import Adaptable
from analytics.models.gaussian_process.method import CurvedFit
from analytics.models.model import Fit, Method, Model, Training
from analytics.preprocessing import STEPS, Step
from analytics.preprocessing.chain import Chain
from analytics.spectra import Spectra

# An adaptable model needs a validation of its own, so it cannot be part of another.
INNER_MODELS = [model for model in MODELS if issubclass(model, Model) and model is not Adaptable]

if TYPE_CHECKING:
    MemberStep = Step
    MemberModel = Model
else:
    MemberStep, MemberModel = one_of(STEPS), one_of(INNER_MODELS)


class Weighted(Declaration):
    weight: float = Field(1.0, gt=0, le=1e6, description="Weights are scaled to sum to one")
    steps: list[MemberStep] = Field([], max_length=30, description="Applied in this order")
    model: Method

    def summary(self) -> str:
        """Such as "SNV → Gaussian process (focus 1, not curved)"."""
        return " → ".join(map(_described, [*self.steps, self.model]))


class Member(Weighted):
    """A recipe and its weight. Its steps follow those of the whole recipe."""

    model: MemberModel


def _described(part: Declaration) -> str:
    details = []
    for name, value in part:
        if isinstance(value, bool):
            if value != type(part).model_fields[name].default:
                details.append(name if value else f"not {name}")
        elif isinstance(value, int | float) and not _is_limit(part, name):
            details.append(f"{name} {value:g}")
    return f"{part.label()} ({', '.join(details)})" if details else part.label()


def _is_limit(part: Declaration, name: str) -> bool:
    """A committee's own limits apply in place of its members'."""
    return name.startswith("max_") or (isinstance(part, Method) and name in ("alpha", "threshold"))


class MemberFit(Stored, tag="MemberFit"):
    share: float
    chain: Chain  # the member's own steps
    fit: Fit
    description: str


class EnsembleFit(Fit, tag="EnsembleFit"):
    members: list[MemberFit]

    @property
    def linear(self) -> bool:
        return all(member.chain.linear and member.fit.linear for member in self.members)

    def predict(self, spectra: Spectra) -> Array:
        return self._means(spectra, lambda fit, treated: [fit.predict(treated)])[0]

    def gradient(self, spectra: Spectra) -> Array:
        total = np.zeros(spectra.values.shape)
        for chain, members in self._by_chain():
            treated = chain.apply(spectra)
            parts = (one.share * one.fit.gradient(treated) for one in members.values())
            total += chain.pull_back(reduce(np.add, parts), spectra)
        return total

    def leverage(self, spectra: Spectra, subspace: Subspace) -> Array:
        return self.predict_with_leverage(spectra, subspace)[1]

    def predict_with_leverage(self, spectra: Spectra, subspace: Subspace) -> tuple[Array, Array]:
        """The means of the members' own. One that has no leverage takes the ensemble's."""

        def own(fit: Fit, treated: Spectra) -> Sequence[Array]:
            if fit.subspace or isinstance(fit, CurvedFit):
                return fit.predict_with_leverage(treated, fit.subspace or subspace)
            return fit.predict(treated), subspace.leverage(spectra.values)

        predicted, leverage = self._means(spectra, own)
        return predicted, leverage

    def _means(
        self, spectra: Spectra, read: Callable[[Fit, Spectra], Sequence[Array]]
    ) -> list[Array]:
        parts: dict[int, list[Array]] = {}
        for chain, members in self._by_chain():
            treated = chain.apply(spectra)
            for k, one in members.items():
                parts[k] = [one.share * figure for figure in read(one.fit, treated)]
        in_order = (parts[k] for k in sorted(parts))
        return [reduce(np.add, figures) for figures in zip(*in_order, strict=True)]

    def _by_chain(self) -> list[tuple[Chain, dict[int, MemberFit]]]:
        """Members with the same steps have learned the same, so those run once for them all."""
        steps = [list(member.chain.steps) for member in self.members]
        groups: dict[int, dict[int, MemberFit]] = {}
        for k, member in enumerate(self.members):
            groups.setdefault(steps.index(steps[k]), {})[k] = member
        return [(self.members[first].chain, members) for first, members in groups.items()]

    def exhibits(self, training: Training) -> list[Exhibit]:
        """The members, and the plots of the one that counts most."""
        rows = [(member.description, member.share) for member in self.members]
        table = Table(
            "Members",
            "The prediction is the weighted mean of these. Other plots show the heaviest.",
            pd.DataFrame(rows, columns=["Recipe", "Weight"]),
        )
        first = max(self.members, key=lambda member: member.share)
        return [table, *first.fit.exhibits(treated(training, first.chain))]


class Ensemble(Model):
    """The weighted mean of several recipes, whose errors partly cancel."""

    model_config = {"title": "Ensemble"}
    kind: Literal["ensemble"] = "ensemble"
    members: list[Member] = Field(
        [{"model": {"kind": "pls"}}, {"model": {"kind": "gp"}}],
        validate_default=True,
        min_length=1,
        max_length=30,
        description="Each has a weight, steps and a model",
    )

    costly = True

    def usable(self, spectra: Spectra) -> Mask:
        return np.logical_and.reduce([member.model.usable(spectra) for member in self.members])

    def settings(self, training: Training) -> Array:
        return np.array([float(len(self.members))])

    def fit(self, training: Training, setting: float) -> EnsembleFit:
        chains, fits = [], []
        for member in self.members:
            chains.append(Chain().extended(member.steps, training.spectra, training.y)[0])
            own = treated(training, chains[-1])
            fits.append(member.model.fit(own, chosen_setting(member.model, own)))
        return self.joined(chains, fits)

    def joined(self, chains: list[Chain], fits: list[Fit]) -> EnsembleFit:
        total = sum(member.weight for member in self.members)
        return EnsembleFit(
            members=[
                MemberFit(share=m.weight / total, chain=chain, fit=fit, description=m.summary())
                for m, chain, fit in zip(self.members, chains, fits, strict=True)
            ]
        )


def treated(training: Training, further: Chain, known: Spectra | None = None) -> Training:
    """`known` is what the further steps give, if the caller has it already."""
    first = training.chain
    chain = replace(
        first, steps=[*first.steps, *further.steps], states=[*first.states, *further.states]
    )
    return replace(training, spectra=known or further.apply(training.spectra), chain=chain)
