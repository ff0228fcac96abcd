"""Figures as plain Plotly JSON, which pages and reports both draw.

Every function escapes the text that it is given, since Plotly renders HTML in names.
"""

from calibweb.plots.colours import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALETTE,
    PURPLE,
    RED,
    SEQUENTIAL,
    colour_of,
    shade,
    translucent,
)
from calibweb.plots.encoding import array, decode
from calibweb.plots.exhibits import exhibit_figure
from calibweb.plots.pieces import (
    SILENT,
    Figure,
    Trace,
    axis,
    band,
    bars,
    diagonal,
    figure,
    guide,
    heatmap,
    line,
    markers,
    rule,
    span,
    with_unit,
)
from calibweb.plots.spectra import (
    along_axis,
    signal_title,
    spectra_figure,
    spectral_axis,
    spectrum_lines,
    spread,
)

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "ORANGE",
    "PALETTE",
    "PURPLE",
    "RED",
    "SEQUENTIAL",
    "SILENT",
    "Figure",
    "Trace",
    "along_axis",
    "array",
    "axis",
    "band",
    "bars",
    "colour_of",
    "decode",
    "diagonal",
    "exhibit_figure",
    "figure",
    "guide",
    "heatmap",
    "line",
    "markers",
    "rule",
    "shade",
    "signal_title",
    "span",
    "spectra_figure",
    "spectral_axis",
    "spectrum_lines",
    "spread",
    "translucent",
    "with_unit",
]
