"""What every figure must have."""

import json
import re

MEASURES = "Wave|Raman|Reference (?!checks)|Predicted|Result|RMSE|LOD|Intercept"


def figures_in(page):
    scripts = re.findall(r'type="application/json">(.*?)</script>', page, re.S)
    found = []

    def note(part):
        if {"data", "layout"} <= part.keys():
            found.append(part)
        return part

    for script in scripts:
        json.loads(script, object_hook=note)
    assert found
    return found


def faults_of(figure, target):
    """Axes without a title or a unit, and series that its CSV file could not tell apart."""
    axes = figure["layout"].get("scene", figure["layout"])
    names = {"xaxis", "yaxis", *(name for name in axes if re.fullmatch(r"[xyz]axis\d?", name))}
    titles = [axes[name]["title"]["text"] for name in names]
    faults = [
        f"The axis “{title}”"
        for title in titles
        if not title or (re.match(f"{MEASURES}|{target}", title) and not title.endswith(")"))
    ]
    if sum(not trace["name"] for trace in figure["data"]) > 1:
        faults.append(f"Unnamed series against {titles}")
    return faults
