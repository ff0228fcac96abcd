"""Corrected values in the audit trail.

A value may be sealed after its correction was recorded. Whatever shows or exports events must
therefore pass them through `concealed`.
"""

import copy
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from calibweb.audit.models import Event
from calibweb.datasets.differences import changed_cells
from calibweb.datasets.models import DataSet, DataSetVersion, Seal

HIDDEN = "(sealed)"
HIDDEN_REASON = "The reason is hidden with the sealed value, until the first evaluation."


def values_for(old: DataSetVersion, new: DataSetVersion) -> tuple[dict[str, Any], dict[str, Any]]:
    """The changed cells, before and after. Sets are left to the difference between the versions."""
    names = ["sample", *(name for name, one in old.columns.items() if one.role != "set")]
    changes = {
        f"{one.column} of {one.sample} (row {one.row})": one
        for one in changed_cells(old, new, names)
    }
    return {k: one.before for k, one in changes.items()}, {
        k: one.after for k, one in changes.items()
    }


def concealed(events: Iterable[Event]) -> Iterator[Event]:
    """The events as anyone may see them now. One query, however many there are."""
    seals: dict[int | None, list[Seal]] = defaultdict(list)
    for seal in Seal.objects.hiding().select_related("version"):
        seals[seal.dataset_id].append(seal)
    for event in events:
        is_covered = event.object_type == DataSet._meta.label_lower and event.object_id in seals
        yield _concealed(event, seals[event.object_id]) if is_covered else event


def _concealed(event: Event, seals: list[Seal]) -> Event:
    event = copy.copy(event)
    for side in ("before", "after"):
        state = getattr(event, side)
        keys = list(state) if isinstance(state, dict) else []
        if hidden := [key for seal in seals for key in _covered(seal, keys)]:
            setattr(event, f"{side}_json", json.dumps(state | dict.fromkeys(hidden, HIDDEN)))
            event.reason = HIDDEN_REASON
    return event


def _covered(seal: Seal, keys: list[str]) -> list[str]:
    names = filter(None, [seal.target, seal.version.columns[seal.target].error_column])
    pattern = re.compile(rf"(?:{'|'.join(map(re.escape, names))}) of (.*) \(row (\d+)\)", re.S)
    samples, rows = set(seal.samples), set(seal.rows)
    cells = filter(None, map(pattern.fullmatch, keys))
    return [cell[0] for cell in cells if cell[1] in samples or int(cell[2]) in rows]
