"""The manager's grid: how each model is doing on each instrument."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import TextChoices
from django.utils import timezone

from calibweb.projects.models import Project
from calibweb.registry.models import ModelShare, ModelVersion, NamedModel, State
from calibweb.registry.usable import stopped_in
from calibweb.routine.models import Alarm, Finding, Instrument, Station
from calibweb.routine.serving import in_products, origin_on

RECENTLY = timedelta(days=30)


class Health(TextChoices):
    DRIFTING = "drifting"
    WAITING = "waiting_for_review", "Waiting for review"
    UNCHECKED = "no_recent_checks", "No recent checks"
    HEALTHY = "healthy"
    IDLE = "not_in_use", "Not in use"


TONES = {
    Health.DRIFTING: "bad",
    Health.WAITING: "info",
    Health.UNCHECKED: "warn",
    Health.HEALTHY: "good",
}


@dataclass(frozen=True)
class StationHealth:
    health: Health
    alarm: Alarm | None = None
    station: Station | None = None
    stopped: ModelVersion | None = None
    versions: list[ModelVersion] = field(default_factory=list)  # those that give results there
    checked_at: datetime | None = None  # under one of those

    @property
    def tone(self) -> str:
        return TONES.get(self.health, "")


@dataclass(frozen=True)
class Line:
    model: NamedModel
    version: ModelVersion | None
    cells: list[StationHealth | None]  # for each instrument; None where the model never ran on it
    unused: StationHealth | None  # for a model that has run on no instrument
    stopped: ModelVersion | None


@dataclass
class Grid:
    project: Project
    instruments: list[Instrument] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)


class Survey:
    """All that the standings in some projects rest on, in a fixed number of queries."""

    def __init__(self, projects: list[Project]) -> None:
        self.projects = projects
        stations = Station.objects.filter(project__in=projects)
        self.stations = stations.select_related("model", "instrument")
        findings = Finding.objects.filter(project__in=projects, withdrawn=False)
        self.findings: dict[int, list[Finding]] = defaultdict(list)
        for finding in findings.filter(alarm__closed_at=None).select_related("alarm", "version"):
            self.findings[finding.station_id].append(finding)
        self.stopped = {one.model_id: one for one in stopped_in(projects).order_by("pk")}
        own = ModelVersion.objects.on_usable_data().filter(project__in=projects)
        own = own.select_related("model")
        self.in_use: dict[tuple[int, int], ModelVersion] = {}
        self.waiting: dict[tuple[int, int], list[ModelVersion]] = {}
        for version in own.filter(state__in=[State.IN_USE, State.SUBMITTED]).order_by("pk"):
            if version.state == State.IN_USE:
                self.in_use[version.project_id, version.model_id] = version
            else:
                self.waiting.setdefault((version.project_id, version.model_id), []).append(version)
        shares = ModelShare.objects.received_in(projects).filter(version__state=State.IN_USE)
        for share in shares.select_related("version__model"):
            for project in projects:
                if project.pk == share.to_project_id or project.lab_id == share.to_lab_id:
                    self.in_use[project.pk, share.version.model_id] = share.version
        # A model may serve through products, in other versions than the one in use by itself.
        self.serving = {place: [version] for place, version in self.in_use.items()}
        for project_id, version in in_products(projects):
            self.in_use.setdefault((project_id, version.model_id), version)
            self.serving.setdefault((project_id, version.model_id), []).append(version)

    def standing(self, station: Station) -> StationHealth:
        place, instrument = (station.project_id, station.model_id), station.instrument
        versions, stopped = self.serving.get(place, []), self.stopped.get(station.model_id)
        if instrument.retired:
            return StationHealth(Health.IDLE, None, station, stopped)
        findings = self.findings[station.pk]
        alarm = next(
            (one.alarm for one in findings if not is_remedied(one, instrument, versions)), None
        )
        waiting = [
            one
            for one in self.waiting.get(place, [])
            if not _serves_alike(one, instrument, versions or [each.version for each in findings])
        ]
        is_current = any(one.pk == station.checked_version_id for one in versions)
        checked_at = station.checked_at if is_current else None
        # A version that was submitted before the alarm is no answer to it.
        if alarm and not any(one.submitted_at > alarm.raised_at for one in waiting):
            health = Health.DRIFTING
        elif waiting:
            health = Health.WAITING
        elif not versions:
            health = Health.IDLE
        else:
            is_recent = checked_at and checked_at > timezone.now() - RECENTLY
            health = Health.HEALTHY if is_recent else Health.UNCHECKED
        return StationHealth(health, alarm, station, stopped, versions, checked_at)

    def grids(self) -> list[Grid]:
        """One for each project that has anything to show."""
        models: dict[int, set[NamedModel]] = defaultdict(set)
        instruments: dict[int, set[Instrument]] = defaultdict(set)
        for (project_id, _), versions in (self.serving | self.waiting).items():
            models[project_id].add(versions[0].model)
        for station in (one for one in self.stations if not one.instrument.retired):
            models[station.project_id].add(station.model)
            instruments[station.project_id].add(station.instrument)
        cells = {(one.model_id, one.instrument_id): self.standing(one) for one in self.stations}
        grids = []
        for project in (one for one in self.projects if one.pk in models):
            grid = Grid(project, sorted(instruments[project.pk], key=lambda one: one.key))
            for model in sorted(models[project.pk], key=lambda one: (one.name, one.pk)):
                used = self.in_use.get((project.pk, model.pk))
                own = [cells.get((model.pk, one.pk)) for one in grid.instruments]
                unused = StationHealth(Health.UNCHECKED if used else Health.WAITING)
                stopped = self.stopped.get(model.pk)
                grid.lines.append(Line(model, used, own, None if any(own) else unused, stopped))
            grids.append(grid)
        return grids


def is_remedied(finding: Finding, instrument: Instrument, serving: list[ModelVersion]) -> bool:
    """Whether other calibrations have taken over there from the one that it is about."""
    return bool(serving) and not _serves_alike(finding.version, instrument, serving)


def _serves_alike(version: ModelVersion, on: Instrument, others: list[ModelVersion]) -> bool:
    return version in others or any(origin_on(one, on) == origin_on(version, on) for one in others)


def standing_of(station: Station) -> StationHealth:
    return Survey([station.project]).standing(station)
