"""Every plot of the demo has titles with units, and each kind of trace downloads rightly."""

import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from PIL import Image

from calibweb import plots
from tests.figures import faults_of, figures_in

FORMULA = '=1+<b>"2"'


def test_the_figures_of_every_page_have_titles_and_units(live):
    analyst = live.sign_in("analyst")
    calibrations = analyst.api("calibrations/?page_size=1000")["results"]
    first = {one["target"]: one for one in sorted(calibrations, key=lambda one: -one["id"])}
    protein, xylene, fat = (first[name] for name in ("protein", "xylene", "fat"))
    version = f"/dataset-versions/{xylene['dataset_version']}"
    both = f"calibrations={fat['id']}&calibrations={fat['id'] + 1}"
    pages = [
        *(f"/calibrations/{protein['id']}/{tab}/" for tab in ("report", "contributions")),
        f"/projects/{fat['project']}/calibrations/compare/?{both}",
        f"{version}/errors/",
        f"{version}/rows/0/",
        "/stations/1/",
        "/routine-results/1/",
    ]
    figures = [figure for page in pages for figure in figures_in(analyst.get(page).text)]
    figures += analyst.get(f"{version}/figures/").json()["figures"].values()

    assert not [fault for figure in figures for fault in faults_of(figure, "protein|xylene|fat")]


def test_long_titles_fit_a_phone_and_the_legend_stays_clear_of_the_plot(open_page):
    page = open_page("analyst", viewport={"width": 390, "height": 800})
    page.goto("/routine-results/1/")
    plot, long = page.locator("calib-plot[data-drawn]"), "Moisture" * 12
    traces = [plots.line([1, 2], [1, number], f"{long}{number}") for number in range(4)]
    plot.evaluate("(plot, figure) => plot.draw(figure)", plots.figure(traces, f"{long} (%)", "Up"))
    assert plot.locator(".xtitle").bounding_box()["width"] < 350
    assert plot.locator(".xtitle").text_content().endswith("(%)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.set_viewport_size({"width": 2400, "height": 800})
    page.wait_for_function("() => document.querySelector('.main-svg').clientWidth > 1000")
    legend, frame = (plot.locator(part).bounding_box() for part in (".legend", ".nsewdrag"))
    assert legend["y"] + legend["height"] <= frame["y"] + 1


def test_downloads_hold_what_is_plotted(open_page):
    page = open_page("analyst", color_scheme="dark")
    page.goto("/routine-results/1/")
    plot = page.locator("calib-plot[data-drawn]")

    def download(choice):
        plot.get_by_label("Download the plot").click()
        with page.expect_download() as started:
            plot.get_by_text(choice).click()
        return io.BytesIO(started.value.path().read_bytes())

    def numbers(*traces, **layout):
        figure = plots.figure(traces, "Across (nm)", FORMULA, **layout)
        plot.evaluate("(plot, figure) => plot.draw(figure)", figure)
        return pd.read_csv(download("CSV")).astype(object).fillna("").to_dict("split", index=False)

    cells = numbers(plots.heatmap([1, 2], [FORMULA], [[3, 4]], "Count"))
    assert cells["columns"] == ["series", "label", "Across (nm)", f"'{FORMULA}", "Count"]
    assert cells["data"] == [["", "", 1, f"'{FORMULA}", 3], ["", "", 2, f"'{FORMULA}", 4]]

    points = numbers(
        plots.line([1, 2, 3], [0.1, np.nan, -2], FORMULA),
        plots.line([1], [7], "Right", yaxis="y2"),
        plots.markers([1], [2], "Points", [5.5], labels=["@A1"], colour_title="Fat (%)"),
        plots.bars([1], [9], "Bars"),
        plots.band([1], [3], [4], "Band"),
        yaxis2=plots.axis("Second", overlaying="y", side="right"),
        shapes=[plots.rule("y", 8, "Limit"), plots.span("x", 1, 2)],
    )
    assert points["columns"][4:] == ["Second", "Fat (%)"]
    assert points["data"] == [
        [f"'{FORMULA}", "", 1, 0.1, "", ""],
        [f"'{FORMULA}", "", 3, -2, "", ""],
        ["Right", "", 1, "", 7, ""],
        ["Points", "'@A1", 1, 2, "", 5.5],
        ["Bars", "", 1, 9, "", ""],
        ["Band", "lower", 1, 3, "", ""],
        ["Band", "upper", 1, 4, "", ""],
        ["Limit", "", "", 8, "", ""],
    ]
    words = set(ElementTree.parse(download("SVG")).getroot().itertext())
    assert {"Across (nm)", FORMULA, "Second", "Bars", "Limit"} <= words
    picture = Image.open(download("PNG")).convert("RGB")
    assert picture.getpixel((0, 0)) == (255, 255, 255)
    assert tuple(bytes.fromhex(plots.BLUE[1:])) in {rgb for _, rgb in picture.getcolors(10**6)}
