"""The state of each instrument for each product, and the checks behind it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import OuterRef, Subquery
from django.utils import timezone

from calibweb.projects.models import Project
from calibweb.registry.models import ModelVersion, ProductVersion
from calibweb.registry.usable import versions_in_use
from calibweb.routine import checks
from calibweb.routine.grid import Health, StationHealth, Survey
from calibweb.routine.models import Instrument, Result, Station, model_versions
from calibweb.routine.services.instruments import adjustment_of

CHECKED_SINCE = timedelta(days=90)
LATEST_CHECKS = 20

Source = ProductVersion | ModelVersion


@dataclass(frozen=True)
class Work:
    """A product or a single model on one instrument."""

    source: Source
    parts: dict[ModelVersion, StationHealth]  # those of its models that have results there

    @property
    def worst(self) -> StationHealth | None:
        return min(
            self.parts.values(), key=lambda one: list(Health).index(one.health), default=None
        )


@dataclass(frozen=True)
class Checks:
    """A model's latest reference checks on one instrument."""

    version: ModelVersion
    standing: StationHealth
    remedy: str
    count: int
    bias: float | None = None
    rmsep: float | None = None


class Network:
    """It takes the same number of queries for any number of instruments."""

    def __init__(self, project: Project) -> None:
        survey = Survey([project])
        last = Result.objects.filter(station=OuterRef("pk")).values("measured_at")[:1]
        stations = Station.objects.filter(project=project).select_related("model", "instrument")
        self._standings: dict[tuple[int, int], StationHealth] = {}
        self.last_measured: dict[int, datetime] = {}
        for one in stations.annotate(last=Subquery(last)):
            self._standings[one.instrument_id, one.model_id] = survey.standing(one)
            if time := one.last:
                earlier: datetime = self.last_measured.get(one.instrument_id) or time
                self.last_measured[one.instrument_id] = max(time, earlier)
        products = sorted(versions_in_use(project, ProductVersion), key=str)
        parts = {one for product in products for one in model_versions(product)}
        alone = [one for one in versions_in_use(project) if one not in parts]
        self.sources: list[Source] = [*products, *alone]

    def work_of(self, instrument: Instrument) -> list[Work]:
        """An item for each of `sources`."""
        found = []
        for source in self.sources:
            places = {one: (instrument.pk, one.model_id) for one in model_versions(source)}
            parts = {
                one: self._standings[at] for one, at in places.items() if at in self._standings
            }
            found.append(Work(source, parts))
        return found


def checks_of(version: ModelVersion, standing: StationHealth, values: checks.Checks) -> Checks:
    station = standing.station
    assert station
    since = timezone.now() - CHECKED_SINCE
    results = station.results.filter(version=version, measured_at__gte=since)
    latest = checks.reference_checks(station, results, values).tail(LATEST_CHECKS)
    known = version, standing, adjustment_of(version, station.instrument), len(latest)
    if (differences := latest["difference"].dropna()).empty:
        return Checks(*known)
    return Checks(*known, differences.mean(), (differences**2).mean() ** 0.5)
