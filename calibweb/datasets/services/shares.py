"""Sharing with another project or lab. `give`, `change` and `revoke` serve every kind of grant."""

from datetime import datetime
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from calibweb.accounts.models import User
from calibweb.audit.services import record, save_changes
from calibweb.datasets.contents import require_usable
from calibweb.datasets.models import DataSetVersion, Grant, Hold, Share
from calibweb.datasets.services.versions import require_own
from calibweb.projects.access import Can, people_who, require
from calibweb.projects.models import Lab, Project
from calibweb.projects.notifications import notify
from calibweb.ui.times import instant

AnyGrant = TypeVar("AnyGrant", bound=Grant)


def share_version(
    user: User, version: DataSetVersion, *, with_originals: bool = False, **terms: Any
) -> Share:
    """`terms` are `to_project` or `to_lab`, and `expires_at`."""
    require_own(user, version)
    return give(user, Share, version.project, version, with_originals=with_originals, **terms)


@transaction.atomic
def give(
    user: User,
    kind: type[AnyGrant],
    project: Project,
    version: Model,
    *,
    to_project: Project | None = None,
    to_lab: Lab | None = None,
    expires_at: datetime | None = None,
    **terms: Any,
) -> AnyGrant:
    """Give the receiver's one grant of this version these terms, whether or not it had one."""
    require(user, project, Can.BUILD)
    if (to_project is None) == (to_lab is None):
        raise ValidationError("Share with either one project or one lab.")
    if to_project and to_project not in Project.objects.visible_to(user).exclude(pk=project.pk):
        raise ValidationError({"to_project": "Choose another of your projects, or a lab."})
    expires_at = expires_at and instant(expires_at, project.lab.zone)
    _require_future(expires_at)
    terms["expires_at"] = expires_at
    fresh = {"created_by": user, "created_at": timezone.now(), "revoked_at": None, **terms}
    rows: Any = kind.objects.select_for_update(no_key=True)
    grant: AnyGrant
    grant, is_new = rows.get_or_create(
        project=project, version=version, to_project=to_project, to_lab=to_lab, defaults=fresh
    )
    if not is_new:
        if grant.state == "active":
            return change(user, grant, **terms)
        save_changes(grant, fresh)
    text = f"{user.username} of {project.lab} shared {grant} with you"
    for one in grant.receiving_projects:
        notify(people_who(one, Can.BUILD), one, text, grant.url_in(one), actor=user)
    summary = f"shared {grant} with {grant.receiver}"
    _record_on_both_sides(user, "share.created", grant, summary, after=terms)
    return grant


@transaction.atomic
def change(user: User, grant: AnyGrant, **terms: Any) -> AnyGrant:
    """`terms` are `expires_at` and, for data, `with_originals`."""
    require(user, grant.project, Can.BUILD)
    if terms.get("expires_at"):
        terms["expires_at"] = instant(terms["expires_at"], grant.project.lab.zone)
    _require_future(terms.get("expires_at"))
    difference = save_changes(grant, terms)
    if grant.revoked_at:  # known only now that the row is locked; the refusal undoes the change
        raise ValidationError("This share is revoked. Share the version again to renew it.")
    if difference:
        summary = f"changed the share of {grant} with {grant.receiver}"
        _record_on_both_sides(user, "share.changed", grant, summary, **difference)
    return grant


@transaction.atomic
def revoke(user: User, grant: Grant, reason: str = "") -> None:
    """Stop new use. Model versions that were already submitted keep their hold."""
    require(user, grant.project, Can.BUILD)
    grant.revoked_at = timezone.now()
    unrevoked = type(grant)._default_manager.filter(pk=grant.pk, revoked_at=None)
    if not unrevoked.update(revoked_at=grant.revoked_at):
        raise ValidationError("This share is already revoked.")
    for project in grant.receiving_projects:
        if not _live_beside(grant).reaching([project]).exists():
            text = f"{user.username} of {grant.project.lab} stopped sharing {grant} with you"
            url = project.get_absolute_url()
            notify(people_who(project, Can.BUILD), project, text, url, actor=user)
    summary = f"stopped sharing {grant} with {grant.receiver}"
    _record_on_both_sides(user, "share.revoked", grant, summary, reason=reason)


def overlapping(grant: Grant) -> list[Grant]:
    """The other live grants that reach its receivers: a project's lab, or a lab's projects."""
    return list(_live_beside(grant).reaching(list(grant.receiving_projects)))


@transaction.atomic
def hold(user: User, project: Project, version: DataSetVersion, holder: str) -> None:
    """Keep `version` readable in `project` for good, for the model version named `holder`.

    It refuses when the share has ended, and does nothing for the project's own data.
    """
    require(user, project, Can.BUILD)
    if version.project == project:
        return
    # The lock makes a simultaneous revocation come wholly before or after.
    shares = version.shares.live().reaching([project])
    live = list(shares.select_for_update(no_key=True).order_by("-with_originals"))
    require_usable(project, version)
    share = live[0]
    Hold.objects.create(
        project=project, share=share, holder=holder, with_originals=share.with_originals
    )
    for side in (project, version.project):
        summary = f"submitted a model built on {share}, which keeps a read-only hold on those data"
        record(user, "share.held", share, summary, project=side)


def _live_beside(grant: Grant) -> Any:
    rows: Any = type(grant).objects
    return rows.live().filter(version=grant.version_id).exclude(pk=grant.pk)


def _require_future(expires_at: datetime | None) -> None:
    if expires_at and expires_at <= timezone.now():
        raise ValidationError({"expires_at": "The expiry must lie in the future."})


def _record_on_both_sides(
    user: User, action: str, grant: Grant, summary: str, reason: str = "", **details: Any
) -> None:
    record(user, action, grant, summary, reason=reason, **details)
    for project in grant.receiving_projects:
        record(user, action, grant, summary, project=project, **details)
