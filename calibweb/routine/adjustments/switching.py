"""What becomes of adjustments when another version comes into use.

A version that gives the instrument the same values takes its adjustment over, as after a transfer
to other instruments. Otherwise the adjustment rests, and after a roll-back it applies again.
"""

from collections.abc import Iterable
from copy import copy

import numpy as np
from django.db.models import Q, QuerySet

from calibweb.audit.services import record
from calibweb.projects.access import Can, people_who
from calibweb.projects.notifications import notify
from calibweb.registry.models import ModelVersion
from calibweb.routine.adjustments import services
from calibweb.routine.adjustments.scope import SHOWN_WITH, Source, in_force, require_allowed
from calibweb.routine.measurements import spectra_of
from calibweb.routine.models import Adjustment, model_versions
from calibweb.server.errors import BAD_INPUT

SPECTRA_COMPARED = 5
ROUNDING = 1e-8  # of the values


def inherited(version: ModelVersion, rows: QuerySet[Adjustment]) -> list[Adjustment]:
    """Those of other versions that suit this one, for each station where it has none."""
    rows = rows.filter(version__model=version.model_id).select_related(*SHOWN_WITH)
    settled, found = {one.station_id for one in rows if one.version == version}, []
    for one in rows:
        if one.station_id not in settled and _gives_same_values(version, one):
            settled.add(one.station_id)
            found.append(one)
    return found


def _gives_same_values(version: ModelVersion, adjustment: Adjustment) -> bool:
    """As the adjustment's own version does, on the station's latest spectra."""
    results = list(adjustment.station.results.exclude(value=None)[:SPECTRA_COMPARED])
    if not results or version.calibration.is_classifier:
        return False
    try:
        new, old = (
            one.calibration.fitted.predict(spectra_of(results, one))["value"].to_numpy()
            for one in (version, adjustment.version)
        )
    except BAD_INPUT:
        return False
    return bool(np.abs(new - old).max() <= ROUNDING * np.abs(old).max())


def _taken_over(
    new: Source, old: Source | None, rows: QuerySet[Adjustment]
) -> dict[Adjustment, ModelVersion]:
    """An unsigned one passes on only within the new bounds."""
    before, found = model_versions(old) if old else [], {}
    for version in (one for one in model_versions(new) if one not in before):
        for one in inherited(version, rows):
            (moved := copy(one)).version = version
            if moved.is_allowed_in(new):
                found[one] = version
    return found


def left_behind(source: Source) -> list[Adjustment]:
    """Those that would apply no more if this took the place of the version in use."""
    if not (rows := in_force().filter(project=source.project_id)).exists():
        return []
    old = source.named.in_use
    taken = _taken_over(source, old, rows)
    return [one for one in _of_replaced(source, old, rows) if one not in taken]


def _of_replaced(new: Source, old: Source | None, rows: QuerySet[Adjustment]) -> list[Adjustment]:
    """Without a version in use, as after a suspension, a station's last result tells."""
    before = model_versions(old) if old else []
    rows = rows.filter(Q(version__in=before) | Q(version__model__in=new.model_ids))
    return [
        one
        for one in rows.exclude(version__in=model_versions(new)).select_related(*SHOWN_WITH)
        if one.version in before
        or one.station.results.values_list("version", flat=True).first() == one.version_id
    ]


def after_switch(new: Source, old: Source | None) -> None:
    """Within the transaction that has put `new` in use."""
    own = in_force().filter(project=new.project_id, version__in=model_versions(new))
    for one in own.select_related(*SHOWN_WITH):
        require_allowed(one, new)
        if not old or one.version not in model_versions(old):
            _announce([one], "adjustment.resumed", f"applies to “{new}”, which is now in use")
    taken = _taken_over(new, old, in_force().filter(project=new.project_id))
    for one, version in taken.items():
        services.carry_over(one, version)
    why = "does not apply to the version that is now in use, since it was made for another"
    left = [one for one in _of_replaced(new, old, in_force()) if one not in taken]
    _announce(left, "adjustment.left_behind", why)


def _announce(adjustments: Iterable[Adjustment], action: str, news: str) -> None:
    for one in adjustments:
        text = f"{one} of “{one.station}” ({one.title}) {news}"
        people = people_who(one.project, Can.RELEASE)
        notify(people, one.project, text[0].upper() + text[1:], one.get_absolute_url())
        record(None, action, one, f"noted that {text}")
