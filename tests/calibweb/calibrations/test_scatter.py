import numpy as np
import pandas as pd

from calibweb import plots
from calibweb.calibrations.figures.scatter import points


def drawn_rows(status):
    reference = np.linspace(0, 1, 20_000)
    table = pd.DataFrame({"sample": "S", "x": reference, "y": reference, "status": status})
    table.loc[10_001, "y"] += 0.1
    return plots.decode(points(table, "x", "y")["customdata"])


def test_of_very_many_points_the_outliers_and_the_flagged_are_drawn():
    rows = drawn_rows(np.where(np.arange(20_000) == 5_001, "unlike", "ok"))
    assert {5_001, 10_001} <= set(rows)
    assert len(rows) < 2_000


def test_very_many_flagged_points_are_thinned_too():
    assert len(drawn_rows("unlike")) < 2_000
