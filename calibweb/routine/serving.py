"""The model versions that give results now: those in use, and those in a product that is."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from calibweb.projects.models import Project
from calibweb.registry.models import ModelVersion, Part, ProductShare, ProductVersion, State
from calibweb.registry.usable import versions_in_use, versions_in_use_in
from calibweb.routine.models import Instrument, Station


def in_products(projects: list[Project]) -> Iterator[tuple[int, ModelVersion]]:
    """Each project's id, with each model version of the products that it can measure with."""
    products = versions_in_use_in(projects, ProductVersion).values("pk")
    parts = Part.objects.filter(product_version__in=products).select_related(
        "product_version", "version__model", "version__calibration"
    )
    if not parts:
        return
    shares = ProductShare.objects.live().reaching(projects)
    reached = set(shares.values_list("version", "to_project", "to_lab"))
    for project in projects:
        for part in parts:
            product = part.product_version
            receivers = {(product.pk, project.pk, None), (product.pk, None, project.lab_id)}
            if product.project_id == project.pk or receivers & reached:
                yield project.pk, part.version


def serving_in(project: Project) -> list[ModelVersion]:
    """Those that serve through a product come first."""
    parts = in_products([project])
    return [*(version for _, version in parts), *versions_in_use(project)]


def serving_on(station: Station) -> ModelVersion | None:
    """Where several versions of its model serve, the one that gave its latest result."""
    versions = [one for one in serving_in(station.project) if one.model_id == station.model_id]
    latest = station.results.values_list("version", flat=True).first()
    return max(reversed(versions), key=lambda one: one.pk == latest, default=None)


def is_serving(version: ModelVersion) -> bool:
    in_products = version.parts.filter(product_version__state=State.IN_USE)
    return version.state == State.IN_USE or in_products.exists()


def origin_on(version: ModelVersion, instrument: Instrument) -> int:
    """The id of the first version that gave this instrument the results that this one gives.

    That is an earlier one where all the remedies since were for other instruments.
    """
    origin = version.pk
    for earlier, updates in groupby(version.lineage, attrgetter("version_id")):
        if any(not one.instrument or instrument.is_called(one.instrument) for one in updates):
            break
        origin = earlier
    return origin
