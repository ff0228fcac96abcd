"""From a changed setting to four redrawn plots, in Chromium, through a real server and worker."""

import shutil
import statistics
import sys

from playwright.sync_api import sync_playwright

from analytics.io import write_spectra
from tests.fixtures.browser import QUIET
from tests.servers import Installation
from tests.simulation import mixtures

TARGET = 0.5
RECIPE = {"steps": [{"kind": "snv"}, {"kind": "savgol", "derivative": 1}], "model": {"kind": "pls"}}
CHANGES = {
    "Savitzky-Golay window": ("steps-1-window", range(13, 31, 2)),
    "Components": ("model-components", range(4, 13)),
    "Seed of the folds": ("validation-seed", range(1, 10)),
}
# The time ends in the frame after the one that paints the new plots.
TIME_A_CHANGE = """([id, value]) => new Promise((resolve, reject) => {
  const root = document.getElementById("workbench"), start = performance.now();
  const stop = () => resolve((performance.now() - start) / 1000);
  new MutationObserver((_, observer) => {
    if (root.dataset.status === "failed") reject(document.getElementById("problem").textContent);
    if (root.dataset.status !== "ready") return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(stop));
  }).observe(root, { attributeFilter: ["data-status"] });
  Object.assign(document.getElementById(id), { value }).dispatchEvent(new Event("change"));
})"""


def first_calibration(visitor, samples, points):
    spectra = mixtures(samples, points, constituents=12)
    project = visitor.api("projects/")["results"][0]["id"]
    files = {"files": ("mixtures.csv", write_spectra(spectra))}
    imported = visitor.api("datasets/", data={"project": project, "name": "Mixtures"}, files=files)
    body = {"dataset_version": visitor.result(imported), "target": "c5", "recipe": RECIPE}
    return visitor.result(visitor.api("calibrations/", body))


def main(samples=250, points=700):
    with Installation("--demo") as site, sync_playwright() as playwright:
        visitor = site.sign_in("analyst")
        calibration = first_calibration(visitor, samples, points)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.context.add_cookies(
            [
                {"name": name, "value": value, "url": site.url}
                for name, value in visitor.cookies.items()
            ]
        )
        page.goto(f"{site.url}/calibrations/{calibration}/")
        page.wait_for_selector("#workbench[data-status=ready]")
        print(f"{samples} × {points} spectra       median, s  slowest, s  target, s")
        for name, (field, values) in CHANGES.items():
            seconds = []
            for value in values:
                page.wait_for_timeout(500)  # a person looks before the next change
                seconds.append(page.evaluate(TIME_A_CHANGE, [field, value]))
            print(
                f"{name:<24} {statistics.median(seconds):>8.2f} {max(seconds):>11.2f} {TARGET:>10}"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
