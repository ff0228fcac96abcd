"""The explorer's figures."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analytics import InputError, Spectra
from analytics.arrays import Array, Indices, Mask
from calibweb import plots
from calibweb.datasets import contents, overview
from calibweb.datasets.colouring import Series, line_colours, series_of
from calibweb.datasets.exploring import View
from calibweb.datasets.models import DataSetVersion
from calibweb.datasets.overview import Components
from calibweb.datasets.tables import heading, numbers

MANY = 2000  # spectra, beyond which the plots save on lines and markers
FEWER_LINES, FEWER_MARKERS, FLAGGED_LINES = 24, 300, 8
HISTOGRAM_BINS = 24
CAMERA = {"eye": {"x": 1.45, "y": 1.45, "z": 0.6}, "center": {"x": 0, "y": 0, "z": -0.2}}


@dataclass
class Scene:
    """The treated spectra, and which of them are shown in which colours."""

    spectra: Spectra
    kept: Mask
    series: list[Series]
    colour_title: str
    hidden: dict[str, Mask]

    @classmethod
    def of(cls, version: DataSetVersion, spectra: Spectra, view: View) -> "Scene":
        treated = overview.treated(spectra, view.setting("treatment"))
        return cls(treated, view.kept(), *coloured(version, view), contents.hidden_cells(version))

    def markers(
        self, rows: Indices, x: Array, y: Array, z: Array | None = None
    ) -> list[plots.Trace]:
        """One marker for each of `rows` that is kept. The coordinates go with `rows`."""
        samples, traces = self.spectra.table["sample"].to_numpy(), []
        for one in self.series:
            at = np.flatnonzero((one.rows & self.kept)[rows])
            trace = plots.markers(
                x[at],
                y[at],
                one.name,
                one.colour if one.values is None else one.values[rows[at]],
                rows=rows[at],
                labels=samples[rows[at]],
                symbol=one.symbol,
                size=4 if len(self.spectra) > MANY or z is not None else 6,
                colour_title=self.colour_title,
            )
            if one.values is not None:  # the scale stays the same under any filter
                trace["marker"] |= {"cmin": np.nanmin(one.values), "cmax": np.nanmax(one.values)}
            if z is not None:
                hover = "<b>%{text}</b><extra></extra>"
                trace |= {"type": "scatter3d", "z": plots.array(z[at]), "hovertemplate": hover}
            traces += [trace] if len(at) else []
        return traces


def coloured(version: DataSetVersion, view: View) -> tuple[list[Series], str]:
    """The rows by colour, and the title of the colour scale."""
    name = view.setting("colour")
    if not name:
        return [Series("", np.ones(len(view.table), bool))], ""
    declared, sealed = view.columns[name], contents.hidden_cells(version).get(name)
    return series_of(view.table[name], declared, sealed), heading(name, declared)


def explorer(version: DataSetVersion, spectra: Spectra, view: View) -> dict[str, Any]:
    """Each figure by its name, and sentences about what they leave out."""
    scene = Scene.of(version, spectra, view)
    figures, notes, flagged = {}, [], np.array([], dtype=int)
    if not scene.kept.all():
        notes.append(f"The filter keeps {scene.kept.sum():,} of {len(spectra):,} spectra.")
    try:
        found = overview.components_of(version, view.setting("treatment"), scene.spectra)
    except InputError as error:
        notes.append(str(error))
    else:
        most = found.subspace.components
        axes = [min(view.setting(name), most) - 1 for name in "xyz" if view.setting(name)]
        count = min(view.setting("components") or found.suggested, most)
        figures["distances"], flagged = distances(scene, found, count)
        figures["scores"] = score_map(scene, found, axes)
        figures["loadings"] = loadings(found, axes, spectra.axis_unit)
        figures["variance"] = explained_variance(found, count)
        notes += _left_out(found, scene.spectra)
    figures["spectra"] = plots.spectra_figure(
        scene.spectra,
        line_colours(scene.series),
        rows=np.flatnonzero(scene.kept),
        always=flagged[:FLAGGED_LINES],
        most_lines=FEWER_LINES if len(spectra) > MANY else 100,
    )
    if view.setting("treatment") != "raw":
        title = overview.TREATMENTS[view.setting("treatment")][0]
        figures["spectra"]["layout"]["yaxis"] = plots.axis(title)
    if target := view.setting("target"):
        figures["histogram"] = histogram(scene, target)
    return {"figures": figures, "notes": notes}


def score_map(scene: Scene, found: Components, axes: list[int]) -> plots.Figure:
    titles = [f"PC {axis + 1} ({found.subspace.explained[axis]:.1%})" for axis in axes]
    traces = scene.markers(found.rows, *found.scores[:, axes].T)
    if len(axes) == 3:
        space: dict[str, Any] = {
            f"{name}axis": plots.axis(title) for name, title in zip("xyz", titles, strict=True)
        }
        space |= {"aspectmode": "cube", "camera": CAMERA}
        return {"data": traces, "layout": {"scene": space, "margin": dict.fromkeys("lrtb", 0)}}
    radii = np.sqrt(found.t2_limit(2) * found.subspace.variances[axes])
    angle = np.linspace(0, 2 * np.pi, 121)
    ellipse = plots.guide(radii[0] * np.cos(angle), radii[1] * np.sin(angle), "99%", dash="dash")
    limit = [ellipse] if axes[0] != axes[1] else []
    return plots.figure([*limit, *traces], titles[0], titles[1])


def distances(scene: Scene, found: Components, count: int) -> tuple[plots.Figure, Indices]:
    """Q against T², and the kept rows beyond a limit, farthest first."""
    (t2, q), t2_limit, q_limit = found.distances(count), found.t2_limit(count), found.q_limit(count)
    excess = np.maximum(t2 / t2_limit, q / (q_limit or np.inf)) * scene.kept[found.rows]
    farthest = np.argsort(-excess)[: min((excess > 1).sum(), FEWER_MARKERS)]
    at = np.flatnonzero(scene.kept[found.rows])
    if len(at) > MANY:
        at = np.union1d(farthest, at[:: len(at) // FEWER_MARKERS])
    traces = scene.markers(found.rows[at], t2[at], q[at])
    for trace in traces:  # the score map has the key
        trace["showlegend"] = trace["marker"]["showscale"] = False
        trace["marker"].pop("colorbar", None)
    shapes = [plots.rule("x", t2_limit, "99%"), plots.rule("y", q_limit, "99%")]
    figure = plots.figure(traces, f"T² ({count} components)", "Q", shapes=shapes)
    return figure, found.rows[farthest]


def loadings(found: Components, axes: list[int], unit: str) -> plots.Figure:
    lines = [
        plots.line(
            *plots.along_axis(found.axis, found.subspace.loadings[axis]),
            f"PC {axis + 1}",
            plots.colour_of(axis),
        )
        for axis in dict.fromkeys(axes)
    ]
    return plots.figure(lines, plots.spectral_axis(unit), "Loading")


def explained_variance(found: Components, count: int) -> plots.Figure:
    shares = 100 * found.subspace.explained
    numbered = np.arange(1, len(shares) + 1)
    traces = [
        plots.bars(numbered, shares, "Each"),
        plots.line(numbered, shares.cumsum(), "Together", plots.ORANGE) | {"mode": "lines+markers"},
    ]
    x = plots.axis("Component", dtick=1)
    return plots.figure(traces, x, "Variance explained (%)", shapes=[plots.rule("x", count + 0.5)])


def histogram(scene: Scene, target: str) -> plots.Figure:
    """Stacked by set. `meta` gives each row's bar, which links it to the page's selection."""
    table, columns = scene.spectra.table, scene.spectra.columns
    values = np.where(scene.kept, numbers(table[target]), np.nan)
    known = np.isfinite(values)
    edges = np.histogram_bin_edges(values[known], min(HISTOGRAM_BINS, int(known.sum() ** 0.5) + 3))
    bins = np.where(known, np.digitize(values, edges[1:-1]), -1)
    centres, width = (edges[1:] + edges[:-1]) / 2, float(edges[1] - edges[0])
    sets = [Series("", known)]
    for name in scene.spectra.declared("set")[-1:]:
        sets = series_of(table[name], columns[name])
    traces = [
        plots.bars(centres, counts, one.name, one.colour, width=0.92 * width)
        for one in sets
        if (counts := np.bincount(bins[one.rows & known], minlength=len(centres))).any()
    ]
    title = heading(target, columns[target])
    if target in scene.hidden:
        title += f", without {scene.hidden[target].sum():,} sealed"
    meta = {"bins": plots.array(bins)}
    return plots.figure(traces, title, "Spectra", barmode="stack", meta=meta)


def _left_out(found: Components, spectra: Spectra) -> list[str]:
    notes = []
    if gaps := len(spectra) - len(found.rows):
        notes.append(f"The components leave out the spectra that have gaps ({gaps:,}).")
    if gaps := len(spectra.axis) - len(found.axis):
        notes.append(f"The components leave out the points at which there are gaps ({gaps:,}).")
    if found.subspace.count < len(found.rows):
        notes.append(
            f"The components come from {found.subspace.count:,} spectra drawn at random;"
            " all spectra are placed on them."
        )
    return notes
