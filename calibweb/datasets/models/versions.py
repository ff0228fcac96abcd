"""Data sets, their frozen versions and their original files."""

from functools import cached_property
from typing import Self

from django.db import models
from django.db.models import Q
from django.urls import reverse

from analytics import Column
from calibweb.accounts.models import User
from calibweb.datasets.models.shares import Hold, Share
from calibweb.projects.models import Authored, Project, Unchanging


class DataSet(Authored):
    name = models.CharField(max_length=200)
    description = models.TextField(max_length=4000, blank=True)
    inherited_seals = models.JSONField(
        default=list, blank=True, help_text="Those of the data sets that it was copied from."
    )
    archived = models.BooleanField(default=False, help_text="Read-only, and out of the lists.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("datasets:detail", args=[self.pk])

    @property
    def latest(self) -> "DataSetVersion":
        return self.versions.latest("number")


class VersionQuerySet(models.QuerySet["DataSetVersion"]):
    def visible_to(self, user: User) -> Self:
        return self._open_to(list(Project.objects.visible_to(user)), held=True)

    def owned_by(self, user: User) -> Self:
        """The versions of the user's own projects, without those that are only shared."""
        return self.filter(dataset__project__in=Project.objects.visible_to(user))

    def readable_in(self, project: Project) -> Self:
        """What the project may use, and what its submitted model versions still hold."""
        return self._open_to([project], held=True)

    def usable_in(self, project: Project) -> Self:
        """The project's own versions, and those that are shared with it now."""
        return self._open_to([project], held=False)

    def offered_in(self, project: Project) -> Self:
        """The usable versions that the project has not archived."""
        return self.usable_in(project).exclude(dataset__project=project, dataset__archived=True)

    def _open_to(self, projects: list[Project], held: bool) -> Self:
        shared = Share.objects.live().reaching(projects).values("version")
        access = Q(dataset__project__in=projects) | Q(pk__in=shared)
        if held:
            access |= Q(pk__in=Hold.objects.filter(project__in=projects).values("share__version"))
        return self.filter(access)


class DataSetVersion(Unchanging):
    """Spectra and their table, as they stood. Read them through `contents`.

    A later version may add rows and columns, but never removes, renames or reorders them. A row's
    position therefore names the same spectrum in every version, which seals and differences use.
    """

    dataset = models.ForeignKey(DataSet, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    digest = models.CharField(max_length=64, help_text="The SHA-256 that covers all its content.")
    spectra_count = models.PositiveIntegerField()
    sample_count = models.PositiveIntegerField()
    point_count = models.PositiveIntegerField()
    axis_first = models.FloatField()
    axis_last = models.FloatField()
    axis_unit = models.TextField(blank=True)
    signal = models.CharField(max_length=32)
    # A list, because PostgreSQL reorders the keys of an object.
    declarations = models.JSONField(help_text="Each column's name, role, unit, method and error.")
    summary = models.TextField(help_text="What was done, without any value.")
    reason = models.TextField(blank=True)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = VersionQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["dataset", "number"], name="datasets_numbered_once")
        ]

    def __str__(self) -> str:
        return f"{self.dataset.name}, version {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("datasets:version", args=[self.pk])

    def url_in(self, project: Project) -> str:
        """A shared version may reach several of a person's projects, so its link names one."""
        is_own = project.pk == self.dataset.project_id
        return self.get_absolute_url() + ("" if is_own else f"?project={project.pk}")

    @property
    def project(self) -> Project:
        """The project that owns it."""
        return self.dataset.project

    @property
    def size(self) -> int:
        """The bytes that its spectra take in memory."""
        return 8 * self.spectra_count * self.point_count

    @cached_property
    def columns(self) -> dict[str, Column]:
        """Every column but "sample", in the table's order."""
        return {name: Column(**declared) for name, declared in self.declarations}

    @property
    def targets(self) -> list[str]:
        return [name for name, declared in self.declarations if declared["role"] == "target"]

    @property
    def targets_and_classes(self) -> list[str]:
        return [name for name, one in self.declarations if one["role"] in ("target", "class")]


class OriginalQuerySet(models.QuerySet["Original"]):
    def of(self, version: DataSetVersion) -> Self:
        return self.filter(version__dataset=version.dataset_id, version__number__lte=version.number)

    def visible_to(self, user: User) -> Self:
        return self._open_to(list(Project.objects.visible_to(user)))

    def readable_in(self, project: Project) -> Self:
        return self._open_to([project])

    def _open_to(self, projects: list[Project]) -> Self:
        held = Hold.objects.filter(project__in=projects, with_originals=True).values("share")
        live = Share.objects.live().reaching(projects).filter(with_originals=True)
        including = (live | Share.objects.filter(pk__in=held)).filter(
            version__dataset=models.OuterRef("version__dataset"),
            version__number__gte=models.OuterRef("version__number"),
        )
        return self.filter(Q(version__dataset__project__in=projects) | models.Exists(including))


class Original(models.Model):
    """An uploaded file, byte for byte. It belongs to `version` and to every later one."""

    version = models.ForeignKey(DataSetVersion, models.PROTECT, related_name="added_originals")
    name = models.TextField()
    digest = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    spectra_only = models.BooleanField(default=False, help_text="It holds no reference values.")
    self_contained = models.BooleanField(
        default=False, help_text="It holds no values but those of its own spectra."
    )

    objects = OriginalQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("datasets:original", args=[self.pk])
