from typing import Any

from django import template

from calibweb.calibrations.models import Calibration
from calibweb.registry.models import ModelVersion, State
from calibweb.registry.views.comments import threads

register = template.Library()


@register.inclusion_tag("registry/returned.html")
def what_reviewers_asked(calibration: Calibration) -> dict[str, Any]:
    """While the last version from this line of work stands returned or rejected."""
    last = ModelVersion.objects.filter(calibration__line=calibration.line_id).first()
    if last is None or last.state not in (State.RETURNED, State.REJECTED):
        return {}
    return {"version": last, "threads": threads(last)}
