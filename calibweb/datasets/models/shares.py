"""Shares, and the holds that outlast them."""

from datetime import date
from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from calibweb.accounts.models import User
from calibweb.projects.models import Lab, Project, ProjectOwned


class GrantQuerySet(models.QuerySet[Any]):
    def live(self) -> Self:
        unexpired = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
        return self.filter(unexpired, revoked_at=None)

    def reaching(self, projects: list[Project]) -> Self:
        """A list, because Django would build and compile a query again at each place it is used."""
        labs = {one.lab_id for one in projects}
        return self.filter(Q(to_project__in=projects) | Q(to_lab__in=labs))

    def visible_to(self, user: User) -> Self:
        """Only the giving side sees a share itself, and so who else has one."""
        return self.filter(project__in=Project.objects.visible_to(user))


class Grant(models.Model):
    """Read-only access that `project` gives to another project, or to every project of a lab.

    Each kind has a `version`, and one row for each receiver of it. The trail has its earlier terms.
    """

    version_id: int

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    to_project = models.ForeignKey(Project, models.PROTECT, null=True, blank=True, related_name="+")
    to_lab = models.ForeignKey(Lab, models.PROTECT, null=True, blank=True, related_name="+")
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = GrantQuerySet.as_manager()

    class Meta:
        abstract = True
        ordering = ["-id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(to_project=None) ^ Q(to_lab=None),
                name="%(app_label)s_%(class)s_one_receiver",
                violation_error_message="Share with either one project or one lab.",
            ),
            models.UniqueConstraint(
                fields=["version", "to_project"], name="%(app_label)s_%(class)s_once_a_project"
            ),
            models.UniqueConstraint(
                fields=["version", "to_lab"], name="%(app_label)s_%(class)s_once_a_lab"
            ),
        ]

    def url_in(self, project: Project) -> str:
        """Where a receiving project opens what is shared."""
        raise NotImplementedError

    @property
    def until(self) -> date | None:
        return timezone.localdate(self.expires_at) if self.expires_at else None

    @property
    def receiver(self) -> str:
        """The receiving project's name with its number, since two may have the same name."""
        if project := self.to_project:
            return f"the project “{project}” (no. {project.pk}) of “{project.lab}”"
        return f"the lab “{self.to_lab}” (no. {self.to_lab_id})"

    @property
    def receiving_projects(self) -> models.QuerySet[Project]:
        reached = Q(pk=self.to_project_id) if self.to_project_id else Q(lab=self.to_lab_id)
        return Project.objects.filter(reached).exclude(pk=self.project_id)

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= timezone.now() else "active"


class Share(Grant):
    version = models.ForeignKey("DataSetVersion", models.PROTECT, related_name="shares")
    with_originals = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"“{self.version}”"

    def url_in(self, project: Project) -> str:
        return self.version.url_in(project)


class Hold(ProjectOwned):
    """A submitted model version's lasting right to read the shared data that it was built on."""

    share = models.ForeignKey(Share, models.PROTECT, related_name="holds")
    holder = models.TextField(help_text="The model version, by name.")
    with_originals = models.BooleanField(default=False, help_text="As the share was at the time.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.holder
