"""Versions that another project or lab may measure with."""

from typing import Any, Self

from django.db import models
from django.urls import reverse

from calibweb.datasets.models import Grant, GrantQuerySet
from calibweb.projects.models import Project
from calibweb.registry.models.base import USABLE, State
from calibweb.registry.models.products import ProductVersion
from calibweb.registry.models.versions import ModelVersion


class VersionShareQuerySet(GrantQuerySet):
    def received_in(self, projects: list[Project]) -> Self:
        """The shares that these projects can predict with now."""
        kind = self.model.version.field.related_model
        usable = kind.objects.on_usable_sources().filter(state__in=USABLE)
        return self.live().reaching(projects).filter(version__in=usable)

    def listed_in(self, projects: list[Project]) -> Self:
        """Includes the shares of a stopped version, so that the receiver can read why."""
        return self.live().reaching(projects).filter(version__state__in=[*USABLE, State.SUSPENDED])


class VersionShare(Grant):
    """The receiver can predict with the version while it is approved, and sees nothing else."""

    version: Any

    objects = VersionShareQuerySet.as_manager()  # type: ignore[misc]

    class Meta(Grant.Meta):
        abstract = True

    def __str__(self) -> str:
        return f"“{self.version}”"

    def get_absolute_url(self) -> str:
        return reverse(f"{self.version.views}shared", args=[self.version_id])

    def url_in(self, project: Project) -> str:
        return f"{self.get_absolute_url()}?project={project.pk}"


class ModelShare(VersionShare):
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="shares")


class ProductShare(VersionShare):
    version = models.ForeignKey(ProductVersion, models.PROTECT, related_name="shares")
