"""What the review of a model version needs to know of routine work."""

from django.db.models import Q
from django.template.loader import render_to_string

from analytics.core.labels import instrument_key
from calibweb.registry.models import ModelVersion
from calibweb.routine.models import JoinedUpdate, Shadow, Station, Update
from calibweb.routine.shadows.evidence import SHOWN_WITH, Evidence

MOST_SHADOWS = 3


def updates_behind(version: ModelVersion) -> list[Update]:
    """The comparisons of remedies that made its data set, unless those are another project's."""
    dataset = version.calibration.dataset_version.dataset_id
    joined = JoinedUpdate.objects.filter(dataset=dataset).values("update")
    behind = Q(dataset_version__dataset=dataset) | Q(pk__in=joined)
    return list(Update.objects.filter(behind, project=version.project_id).order_by("pk"))


def instruments_in_routine(version: ModelVersion) -> dict[str, str]:
    """The names of the instruments that its model serves, by the keys that it knows them by."""
    stations = Station.objects.filter(project=version.project_id, model=version.model_id)
    serving = stations.filter(instrument__retired=False).select_related("instrument")
    return {instrument_key(one.instrument.name_in(version)): one.instrument.name for one in serving}


def shadow_evidence(candidate: ModelVersion) -> str:
    shadows = list(Shadow.objects.filter(candidate=candidate).prefetch_related(*SHOWN_WITH))
    latest = list(map(Evidence, shadows[:MOST_SHADOWS]))
    context = {"candidate": candidate, "latest": latest, "earlier": len(shadows) - len(latest)}
    return render_to_string("routine/shadows/in_review.html", context)
