"""Which versions may give routine results in a project: its own in use, and those shared in use.

`kind` is `ModelVersion` or `ProductVersion`.
"""

from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

from calibweb.projects.models import Project
from calibweb.registry.models import ModelVersion, ProductVersion, State, Version
from calibweb.registry.services import states


def versions_in_use_in(projects: list[Project], kind: Any = ModelVersion) -> QuerySet[Any]:
    shared = kind.share_kind().objects.live().reaching(projects).values("version")
    reachable = Q(project__in=projects) | Q(pk__in=shared)
    versions: QuerySet[Any] = kind.objects.on_usable_sources().for_measuring()
    return versions.filter(reachable, state=State.IN_USE).order_by(f"{kind.noun}__name", "pk")


def versions_in_use(project: Project, kind: Any = ModelVersion) -> QuerySet[Any]:
    return versions_in_use_in([project], kind)


def stopped_in(projects: list[Project], kind: Any = ModelVersion) -> QuerySet[Any]:
    """The versions whose `stopped_because` says why these projects get no results."""
    shared = kind.share_kind().objects.listed_in(projects).values("version")
    reachable = Q(project__in=projects) | Q(pk__in=shared)
    versions: QuerySet[Any] = kind.objects.with_sources()
    working = {f"{kind.noun}__in": versions_in_use_in(projects, kind).values(kind.noun)}
    return versions.filter(reachable, state__in=[State.IN_USE, State.SUSPENDED]).exclude(**working)


def stopped(project: Project, kind: Any = ModelVersion) -> QuerySet[Any]:
    return stopped_in([project], kind)


def version_in_use(project: Project, named_id: int, kind: Any = ModelVersion) -> Any:
    """The version that gives results for a model or a product, or an error that says why not."""
    noun, named = kind.noun, {kind.noun: named_id}
    own = kind.objects.for_measuring().filter(project=project, **named)
    # Most are the project's own, and the query that follows shares takes 10 ms to build.
    if (version := own.filter(state=State.IN_USE).first()) and not version.source_problem:
        return version
    if shared := versions_in_use(project, kind).filter(**named).first():
        return shared
    if last := stopped(project, kind).filter(**named).first():
        raise ValidationError({noun: f"“{last}” gives no results. {last.stopped_because}"})
    if newest := own.first():
        text = f"No version of “{newest.named}” is in use, so it gives no results."
        raise ValidationError({noun: f"{text} Put an approved one in use."})
    raise ValidationError({noun: unknown(noun)})


def unknown(noun: str) -> str:
    return f"No {noun} with this id is in use in this project."


def hold_in_use(version: Version) -> bool:
    """Whether it still gives results. If so, neither it nor its models change until the commit.

    Call this before the transaction's first audit event. On False, `version_in_use` gives the
    version that has taken its place, or the reason.
    """
    states.hold(version)
    # Only states can have changed, and loading a product's models again would take 5 ms.
    parts = list(version.members.values()) if isinstance(version, ProductVersion) else []
    kinds: list[list[Any]] = [[version], parts]
    for rows in filter(None, kinds):
        now = type(rows[0])._default_manager.filter(pk__in=[one.pk for one in rows]).order_by()
        found = dict(now.values_list("pk", "state"))
        for one in rows:
            one.state = found[one.pk]
    return version.state == State.IN_USE and not version.source_problem
