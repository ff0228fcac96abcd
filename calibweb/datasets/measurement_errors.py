"""The measurement errors of a version: what to analyse, and the figures. No target is read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from django import forms

from analytics import Spectra
from analytics.noise.analysis import ErrorAnalysis, analyse_errors
from calibweb import plots
from calibweb.datasets.models import DataSetVersion
from calibweb.datasets.overview import TREATMENTS
from calibweb.ui.numbers import axis_unit

MOST_SOURCES = 30  # in the plot of their shares
MOST_IN_A_LEGEND = 12


class ErrorsForm(forms.Form):
    treatment = forms.ChoiceField(
        label="Spectra", choices=[(key, one[0]) for key, one in TREATMENTS.items()], required=False
    )
    condition = forms.ChoiceField(label="Compare by", required=False)
    label = forms.CharField(label="Analyse", required=False, widget=forms.Select)
    at = forms.FloatField(label="Correlate with", required=False)

    def __init__(self, query: Mapping[str, Any], version: DataSetVersion) -> None:
        roles = {name: one.role for name, one in version.columns.items() if one.role != "target"}
        declared = [name for name, role in roles.items() if role in ("condition", "instrument")]
        super().__init__({"condition": next(iter(declared), ""), **{k: query[k] for k in query}})
        offered = [("", "Nothing"), *((name, name) for name in roles)]
        self.fields["condition"] = forms.ChoiceField(
            label="Compare by", choices=offered, required=False
        )

    def analysis(self, spectra: Spectra) -> ErrorAnalysis:
        if not self.is_valid():
            raise forms.ValidationError(self.errors.as_data())
        given = self.cleaned_data
        steps = TREATMENTS[given["treatment"] or "raw"][1]
        found = analyse_errors(spectra, steps, given["condition"], given["label"], given["at"])
        labels = [("", "All, pooled"), *((name, name) for name in found.by_condition)]
        self.fields["label"].widget = forms.Select(choices=labels)
        self.fields["at"].widget.attrs["placeholder"] = (
            f"{found.at:g} {axis_unit(spectra.axis_unit)}"
        )
        return found


def figures(found: ErrorAnalysis, unit: str) -> dict[str, plots.Figure]:
    axis, along = found.axis, plots.spectral_axis(unit)

    def lines(named: Mapping[str, Any], y: str | dict[str, Any], **layout: Any) -> plots.Figure:
        traces = [
            plots.line(*plots.along_axis(axis, values), name, plots.colour_of(index))
            for index, (name, values) in enumerate(named.items())
        ]
        legend = 1 < len(traces) <= MOST_IN_A_LEGEND
        return plots.figure(traces, along, y, showlegend=legend, **layout)

    def square(values: Any, title: str, **limits: float) -> plots.Figure:
        trace = plots.heatmap(found.map_axis, found.map_axis, values, title, signed=True) | limits
        return plots.figure([trace], along, along)

    shares = 100 * found.eigenvalues / found.eigenvalues.sum()
    counts = np.arange(1, min(len(shares), MOST_SOURCES) + 1)
    sources = {
        f"Source {k + 1} ({shares[k]:.3g}%)": one for k, one in enumerate(found.eigenvectors)
    }
    return {
        "variances": lines(
            found.by_condition or {"Pooled": found.variances},
            plots.axis("Error variance", type="log", nticks=4),
        ),
        "correlation_at": lines(
            {"Correlation": found.correlation_at},
            plots.axis("Correlation", range=[-1.05, 1.2]),
            shapes=[plots.rule("x", found.at, f"{found.at:g}")],
        ),
        "covariance": square(found.covariance, "Covariance"),
        "correlation": square(found.correlation, "Correlation", zmin=-1, zmax=1),
        "shares": plots.figure(
            [
                plots.bars(counts, shares[: len(counts)], "Each source"),
                plots.line(counts, shares.cumsum()[: len(counts)], "Together", plots.ORANGE),
            ],
            "Source",
            plots.axis("Share of the error variance (%)", range=[0, 108]),
            shapes=[plots.rule("y", 99, "99%")],
        ),
        "sources": lines(sources, "Eigenvector"),
    }
