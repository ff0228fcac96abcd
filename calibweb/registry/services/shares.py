"""Sharing an approved version, and predicting with one that was shared."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import Http404

from calibweb.accounts.models import User
from calibweb.audit.services import record
from calibweb.calibrations.predicting import TrialReader
from calibweb.datasets.services.shares import give
from calibweb.projects.access import Can, allowed, require
from calibweb.projects.models import Project
from calibweb.registry.models import USABLE, ModelShare, ProductShare, Version, VersionShare
from calibweb.registry.services.states import lock, require_state, require_unstopped
from calibweb.ui.numbers import count_spectra


@transaction.atomic
def share_version(user: User, version: Version, **terms: Any) -> VersionShare:
    """`terms` are `to_project` or `to_lab`, and `expires_at`."""
    require(user, version.project, Can.BUILD)
    version = lock(version)
    require_state(version, "shared", *USABLE)
    require_unstopped(version, "shared")
    kind: type[VersionShare] = version.share_kind()
    return give(user, kind, version.project, version, **terms)


def received(
    user: User, version_id: int, named: str | None, kind: Any = ModelShare
) -> tuple[VersionShare, Project]:
    """A share of this version that reaches the user, and in which project; else a 404.

    Of several projects, it prefers the one with the id `named`, then one where they may predict.
    """
    mine = Project.objects.visible_to(user)
    shares = kind.objects.listed_in(list(mine)).filter(version=version_id)
    found = [(share, project) for share in shares for project in share.receiving_projects & mine]
    if not found:
        raise Http404
    return max(found, key=lambda one: (str(one[1].pk) == named, allowed(user, one[1], Can.PREDICT)))


def predict_shared(
    user: User, share: VersionShare, project: Project, files: Sequence[UploadedFile]
) -> tuple[pd.DataFrame, str]:
    """For a share and a project that `received` gave. The note names files that were left out."""
    require(user, project, Can.PREDICT)
    require_unstopped(share.version, "used")
    reader = TrialReader({})
    version, spectra = share.version, reader.spectra(files)
    if isinstance(share, ProductShare):
        table = version.fitted.analyse(spectra)
    else:
        table = version.outputs_for(project.pk, spectra)
    summary = f"tried the shared {version.noun} {share} on {count_spectra(len(spectra))}"
    record(user, "share.used", share, summary, project=project)
    return table, " ".join(reader.notes)
