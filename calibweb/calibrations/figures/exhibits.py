"""A method's own charts, which the numerical library hands over as plain data."""

import io
from collections.abc import Iterable

from analytics import stored
from analytics.exhibits import Chart, Curves, Exhibit
from calibweb import files, plots
from calibweb.calibrations.figures.plot import Plot
from calibweb.calibrations.models import SensorSearch
from calibweb.calibrations.results import ClassResults, Results


def method_plots(results: Results | ClassResults) -> list[Plot]:
    return _plots(results.all_exhibits, results)


def search_plots(search: SensorSearch, results: Results | ClassResults) -> list[Plot]:
    return _plots(stored.read(io.BytesIO(files.read_bytes(search.digest))).exhibits, results)


def _plots(exhibits: Iterable[Exhibit], results: Results | ClassResults) -> list[Plot]:
    return [
        Plot(
            one.title,
            one.explanation,
            plots.exhibit_figure(one, results.spectra, results.used_rows, results.calibration.unit),
        )
        for one in exhibits
        if isinstance(one, Chart | Curves)
    ]
