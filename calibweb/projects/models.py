"""Labs, projects, who belongs to them, and what each person may see."""

from typing import Any, Self, TypeVar
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from calibweb.accounts.models import Mail, User
from calibweb.projects.roles import project_ids
from calibweb.ui.times import validate_zone

Row = TypeVar("Row", bound=models.Model)


class LabRole(models.TextChoices):
    ADMINISTRATOR = "administrator"
    MANAGER = "manager"
    MEMBER = "member"


class Role(models.TextChoices):
    OWNER = "owner"
    ANALYST = "analyst"
    REVIEWER = "reviewer"
    VIEWER = "viewer"
    OPERATOR = "operator"


class Scope(models.TextChoices):
    READ = "read", "Read"
    PREDICT = "predict", "Read and predict"
    WRITE = "write", "Read and write"


OVERSEERS = (LabRole.ADMINISTRATOR, LabRole.MANAGER)  # they read every project of their lab
READERS = (Role.OWNER, Role.ANALYST, Role.REVIEWER, Role.VIEWER, *OVERSEERS)
WITH_OPERATORS = (*READERS, Role.OPERATOR)


class LabQuerySet(models.QuerySet["Lab"]):
    def visible_to(self, user: User) -> Self:
        if user.token:
            return self.none()
        roles = Membership.objects.filter(user=user)
        operated = roles.filter(role=Role.OPERATOR).values("project__lab")
        worked_in = roles.exclude(role=Role.OPERATOR).values("project__lab")
        # Someone who is only an operator in a lab sees none of its people, and starts no project.
        posts = LabMembership.objects.filter(user=user).filter(
            Q(role__in=OVERSEERS) | Q(lab__in=worked_in) | ~Q(lab__in=operated)
        )
        return self.filter(pk__in=posts.values("lab"))

    def overseen_by(self, user: User) -> Self:
        posts = LabMembership.objects.filter(user=user, role__in=OVERSEERS)
        return self.none() if user.token else self.filter(pk__in=posts.values("lab"))

    def abandoned(self, user: User) -> Self:
        """For an administrator of the installation: the labs with no active administrator."""
        if user.token or not user.is_administrator:
            return self.none()
        run = LabMembership.objects.filter(role=LabRole.ADMINISTRATOR, user__is_active=True)
        return self.exclude(pk__in=run.values("lab"))


class Lab(models.Model):
    name = models.CharField(max_length=100)
    time_zone = models.CharField(
        max_length=64,
        default="UTC",
        validators=[validate_zone],
        help_text="Pages and reports show times in it, and times without an offset are read in it.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = LabQuerySet.as_manager()

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("projects:lab", args=[self.pk])

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class LabMembershipQuerySet(models.QuerySet["LabMembership"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(lab__in=Lab.objects.visible_to(user))


class LabMembership(models.Model):
    lab = models.ForeignKey(Lab, models.PROTECT, related_name="memberships")
    user = models.ForeignKey(User, models.PROTECT, related_name="lab_memberships")
    role = models.CharField(max_length=16, choices=LabRole)

    objects = LabMembershipQuerySet.as_manager()

    class Meta:
        ordering = ["user__username", "id"]
        constraints = [models.UniqueConstraint(fields=["lab", "user"], name="projects_in_lab_once")]

    def __str__(self) -> str:
        return f"{self.user.username} in {self.lab}"


class VisibleProjects(models.QuerySet["Project"]):
    def visible_to(self, user: User) -> Self:
        """The root of all read access. It leaves out the projects that the user only operates."""
        return self.filter(pk__in=project_ids(user, READERS))

    def known_to(self, user: User) -> Self:
        """With those that the user only operates, and so may measure in and see results of."""
        return self.filter(pk__in=project_ids(user, WITH_OPERATORS))


class Project(models.Model):
    lab = models.ForeignKey(Lab, models.PROTECT, related_name="projects")
    name = models.CharField(max_length=100)
    description = models.TextField(max_length=2000, blank=True)
    required_approvals = models.PositiveSmallIntegerField(
        default=1,
        choices=[(count, str(count)) for count in range(1, 6)],
        help_text="How many people must sign to approve a model version.",
    )
    requires_sealed_validation = models.BooleanField(
        default=False, help_text="Approve only models evaluated on a sealed set."
    )
    archived = models.BooleanField(default=False, help_text="Read-only, and out of the lists.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = VisibleProjects.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("workspace:project", args=[self.pk])


class ProjectQuerySet(models.QuerySet[Row]):
    """Rows that belong to a project. Rows that reach it through a parent set `project_path`.

    Operators see none, unless the setting `OPEN_TO_OPERATORS` lists the model.
    """

    project_path = "project"

    def visible_to(self, user: User) -> Self:
        is_open = self.model._meta.label in settings.OPEN_TO_OPERATORS
        projects = project_ids(user, WITH_OPERATORS if is_open else READERS)
        return self.filter(**{f"{self.project_path}__in": projects})


class PersonalQuerySet(ProjectQuerySet[Row]):
    def visible_to(self, user: User) -> Self:
        """Within a project, only whoever made a row sees it."""
        return super().visible_to(user).filter(created_by=user)


class ProjectOwned(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")

    objects = ProjectQuerySet.as_manager()

    class Meta:
        abstract = True


class Authored(ProjectOwned):
    """It says who made it and when, and the newest come first."""

    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["-pk"]


class Unchanging(models.Model):
    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"A {self._meta.verbose_name} never changes. Make a new one.")
        super().save(*args, **kwargs)


class Membership(ProjectOwned):
    project = models.ForeignKey(Project, models.PROTECT, related_name="memberships")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)

    class Meta:
        ordering = ["user__username", "id"]
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], name="projects_in_project_once")
        ]

    def __str__(self) -> str:
        return f"{self.user.username} in {self.project}"


class Credential(models.Model):
    """A secret that is shown once and stored as its SHA-256, until it expires or is revoked."""

    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True
        ordering = ["-id"]

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at <= timezone.now() else "active"


class TokenQuerySet(models.QuerySet["Token"]):
    def visible_to(self, user: User) -> Self:
        """A person's own tokens, and all those of the projects that they run."""
        if user.token:
            return self.none()
        owned = Membership.objects.filter(user=user, role=Role.OWNER).values("project")
        run = LabMembership.objects.filter(user=user, role=LabRole.ADMINISTRATOR).values("lab")
        tokens = self.filter(project__in=Project.objects.known_to(user))
        return tokens.filter(Q(user=user) | Q(project__in=owned) | Q(project__lab__in=run))


class Token(Credential):
    project = models.ForeignKey(Project, models.PROTECT, related_name="tokens")
    user = models.ForeignKey(User, models.PROTECT, related_name="tokens")
    name = models.CharField(max_length=100, help_text="What will use it, such as “Line 2 NIR”.")
    scope = models.CharField(max_length=16, choices=Scope, default=Scope.READ)

    objects = TokenQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.name} (#{self.pk})"


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def visible_to(self, user: User) -> Self:
        if user.token:
            return self.none()
        owned = Membership.objects.filter(user=user, role=Role.OWNER).values("project")
        run = LabMembership.objects.filter(user=user, role=LabRole.ADMINISTRATOR).values("lab")
        return self.filter(Q(project__in=owned) | Q(lab__in=run)).select_related("mail")

    def pending(self) -> Self:
        return self.filter(accepted_by=None, revoked_at=None, expires_at__gt=timezone.now())


class Invitation(Credential):
    """A single-use link into a lab and, if one is named, into one of its projects."""

    lab = models.ForeignKey(Lab, models.PROTECT, related_name="invitations")
    project = models.ForeignKey(
        Project, models.PROTECT, null=True, blank=True, related_name="invitations"
    )
    role = models.CharField(max_length=16, choices=LabRole.choices + Role.choices)
    email = models.EmailField("e-mail address")
    invited_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    accepted_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    mail = models.OneToOneField(
        Mail, models.SET_NULL, null=True, blank=True, related_name="invitation"
    )

    objects = InvitationQuerySet.as_manager()

    def __str__(self) -> str:
        return self.email

    @property
    def place(self) -> Lab | Project:
        return self.project or self.lab

    @property
    def state(self) -> str:
        return "accepted" if self.accepted_by_id else super().state


class NotificationQuerySet(ProjectQuerySet["Notification"]):
    def visible_to(self, user: User) -> Self:
        return super().visible_to(user).filter(user=user)


class Notification(ProjectOwned):
    user = models.ForeignKey(User, models.PROTECT, related_name="notifications")
    text = models.TextField()
    url = models.CharField(max_length=300)
    created_at = models.DateTimeField(auto_now_add=True)
    read_at = models.DateTimeField(null=True)

    objects = NotificationQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.text
