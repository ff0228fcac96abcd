"""What waits for a person, across their projects."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.urls import reverse
from django.utils import timezone

from calibweb.accounts.models import User
from calibweb.audit.models import INSTALLATION, Event
from calibweb.datasets.models import Upload
from calibweb.projects.access import Can, projects_where
from calibweb.projects.models import LabRole, Project
from calibweb.registry.models import ModelVersion, Part, ProductVersion, State, Version
from calibweb.routine.adjustments.scope import with_serving
from calibweb.routine.models import Adjustment, Alarm
from calibweb.workspace.services import REVIEWED

MOST_OF_A_KIND = 20
REVIEW_EVERY = timedelta(days=30)
LATEST_REVIEWS = 20  # the last one need not be the one that read furthest


@dataclass(frozen=True)
class Task:
    kind: str
    title: str
    project: Project
    since: datetime
    url: str


def waiting_for(user: User, only_in: Project | None = None) -> list[Task]:
    """The most pressing kinds come first."""
    sources = [
        (Can.RELEASE, [_alarms]),
        (Can.REVIEW, [_reviews, _adjustments_to_sign]),
        (Can.BUILD, [_unused_adjustments, _decided, _imports]),
        (Can.AUDIT, [_trails]),
    ]
    tasks: list[Task] = []
    for right, kinds in sources:
        if projects := [one for one in projects_where(user, right) if only_in in (None, one)]:
            tasks += (task for kind in kinds for task in kind(user, projects))
    return tasks


def _alarms(user: User, projects: list[Project]) -> Iterator[Task]:
    alarms = Alarm.objects.filter(closed_at=None, project__in=projects)
    related = alarms.select_related("project", "instrument")
    for alarm in related[:MOST_OF_A_KIND]:
        title = f"Look into “{alarm.title}”"
        yield Task("alarm", title, alarm.project, alarm.raised_at, alarm.get_absolute_url())


def _reviews(user: User, projects: list[Project]) -> Iterator[Task]:
    """A model is not listed beside a product whose signature covers it."""
    covered: set[ModelVersion] = set()
    for product in _to_review(user, projects, ProductVersion):
        covered.update(product.waiting_models)
        yield _about("review", f"Review “{product}”", product)
    for version in _to_review(user, projects, ModelVersion):
        if version not in covered:
            yield _about("review", f"Review “{version}”", version)


def _to_review(user: User, projects: list[Project], kind: Any) -> Iterator[Any]:
    versions = kind.objects.filter(state=State.SUBMITTED, project__in=projects)
    versions = versions.exclude(Q(submitted_by=user) | Q(signatures__signer=user))
    related = versions.with_sources().select_related("project").order_by("pk")
    return islice((one for one in related if user.pk not in one.builder_ids), MOST_OF_A_KIND)


def _adjustments_to_sign(user: User, projects: list[Project]) -> Iterator[Task]:
    waiting = _open_adjustments(projects).filter(started_at=None, is_serving=True)
    found = waiting.exclude(Q(created_by=user) | Q(signatures__signer=user))
    return _about_adjustments("review", "Review the adjustment of “{}”", found)


def _unused_adjustments(user: User, projects: list[Project]) -> Iterator[Task]:
    """Those that a new version has left behind, with none to follow them."""
    later = Adjustment.objects.filter(station=OuterRef("station"), pk__gt=OuterRef("pk"))
    found = _open_adjustments(projects).filter(is_serving=False, station__instrument__retired=False)
    title = "Renew or withdraw the unused adjustment of “{}”"
    return _about_adjustments("adjustment", title, found.exclude(Exists(later)))


def _open_adjustments(projects: list[Project]) -> QuerySet[Any]:
    return with_serving(Adjustment.objects.filter(ended_at=None, project__in=projects))


def _about_adjustments(kind: str, title: str, found: QuerySet[Adjustment]) -> Iterator[Task]:
    for one in found.select_related("project")[:MOST_OF_A_KIND]:
        url = one.get_absolute_url()
        yield Task(kind, title.format(one.station), one.project, one.created_at, url)


def _decided(user: User, projects: list[Project]) -> Iterator[Task]:
    """The user's submissions that came back, or were approved and never put in use.

    A model that came with a product is revised and used through that product.
    """
    with_products = Part.objects.filter(submitted_together=True).values("version")
    own = Q(submitted_by=user, project__in=projects)
    yield from _to_act_on(ProductVersion.objects.filter(own))
    yield from _to_act_on(ModelVersion.objects.filter(own).exclude(pk__in=with_products))


def _to_act_on(versions: Any) -> Iterator[Task]:
    noun = versions.model.noun
    later = versions.model.objects.filter(pk__gt=OuterRef("pk"), **{noun: OuterRef(noun)})
    versions = versions.filter(state__in=[State.RETURNED, State.APPROVED], periods=None)
    for version in versions.exclude(Exists(later)).select_related(noun, "project")[:MOST_OF_A_KIND]:
        if version.state == State.RETURNED:
            yield _about("returned", f"Revise “{version}”, which was returned", version)
        else:
            yield _about("approved", f"Put “{version}” in use", version)


def _about(kind: str, title: str, version: Version) -> Task:
    return Task(kind, title, version.project, version.submitted_at, version.get_absolute_url())


def _imports(user: User, projects: list[Project]) -> Iterator[Task]:
    uploads = Upload.objects.visible_to(user).filter(project__in=projects)
    for upload in uploads.select_related("project")[:MOST_OF_A_KIND]:
        title = f"Finish importing {upload.name or 'your files'}"
        yield Task("import", title, upload.project, upload.created_at, upload.get_absolute_url())


def _trails(user: User, projects: list[Project]) -> Iterator[Task]:
    """A manager's projects whose trail nobody has reviewed lately."""
    managed = set(user.lab_memberships.filter(role=LabRole.MANAGER).values_list("lab", flat=True))
    for project in (one for one in projects if one.lab_id in managed):
        last = _reviewed_until(project)
        if last is None or last < timezone.now() - REVIEW_EVERY:
            url = reverse("workspace:trail", args=[project.pk])
            yield Task("trail", "Review the audit trail", project, last or project.created_at, url)


def _reviewed_until(project: Project) -> datetime | None:
    """The time of the last unfiltered review, or of the first event that it left unread."""
    reviews = Event.objects.filter(
        chain__in=[project.pk, INSTALLATION], action=REVIEWED, lab_id=project.lab_id
    )
    # A review's details hold its filters, if it had any, after `through`.
    whole = list(reviews.filter(after_json__regex=r'^\{"through": [0-9]{1,18}\}$')[:LATEST_REVIEWS])
    if not whole:
        return None
    read = Event.objects.filter(pk__in=[one.after["through"] for one in whole]).values("time")
    unread = Event.objects.filter(chain=project.pk, time__gt=Subquery(read[:1]))
    first = unread.values_list("time", flat=True).last()
    return min(whole[0].time, first) if first else whole[0].time
