"""Starting a choice for the wet lab, and the sheets that leave the application."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.http import Http404, HttpResponseBase

from analytics.errors import listing
from analytics.io import CONTENT_TYPES, write_table
from analytics.io.sources import unpacked_size
from analytics.planning.wet_lab import analysable, check_size
from calibweb.accounts.models import User
from calibweb.audit.services import record
from calibweb.datasets import contents
from calibweb.datasets.models import DataSetVersion
from calibweb.datasets.services import uploads
from calibweb.jobs.kinds import LONG, QUICK
from calibweb.jobs.models import Job
from calibweb.jobs.services import submit
from calibweb.planning.jobs import ChooseForLab
from calibweb.planning.models import LabList
from calibweb.projects.access import Can, require
from calibweb.projects.models import Project
from calibweb.server.downloads import attachment
from calibweb.server.files import open_stream


def start_choosing(
    user: User,
    project: Project,
    library: DataSetVersion,
    count: int,
    *,
    source: DataSetVersion | None = None,
    files: Sequence[File] = (),
    targets: Sequence[str] = (),
    choices: dict[str, Any] | None = None,
) -> Job:
    """Among `files`, or the version `source`, or else the library's samples without values."""
    require(user, project, Can.BUILD)
    if files and source:
        raise ValidationError("The new spectra come from a data set or from files. Give only one.")
    source = None if files else source or library
    versions = set(filter(None, [library, source]))
    for version in versions:
        contents.require_usable(project, version)
    offered = analysable(library.columns)
    if unknown := [name for name in targets if name not in offered]:
        raise ValidationError(
            {"targets": f"The library has no measured target {listing(unknown)}."}
        )
    targets = list(dict.fromkeys(targets or offered))
    check_size(count, source.spectra_count if source and source != library else 0, len(targets))
    size = sum(one.size for one in versions) + sum(one.size + unpacked_size(one) for one in files)
    params: dict[str, Any] = {
        "library": library.pk,
        "source": source and source.pk,
        "source_name": str(source) if source else listing([str(one.name) for one in files], 1, ""),
        "count": count,
        "targets": targets,
        "choices": uploads.checked_choices(choices or {}),
        "files": [],
        "size": size,
    }
    title = f"Choose samples for the wet lab, to extend {library}"
    queue = QUICK if size <= uploads.QUICK_BYTES and len(files) <= uploads.QUICK_FILES else LONG
    if not files:
        return submit(ChooseForLab, user, project, params, title=title, queue=queue)
    with uploads.staged_files(files, []) as params["files"]:
        return submit(ChooseForLab, user, project, params, title=title, queue=queue)


def require_open(chosen: LabList) -> None:
    """A list closes with the share of the data that it comes from."""
    for version in filter(None, [chosen.library, chosen.source]):
        contents.require_readable(chosen.project, version)


def lab_sheet(user: User, chosen: LabList, kind: str) -> HttpResponseBase:
    require_open(chosen)
    findings = chosen.findings
    sheet = pd.DataFrame(findings["chosen"])[["sample"]].reindex(columns=findings["headers"])
    response = sheet_file(sheet, f"Wet lab {chosen.pk}", kind)
    _record_download(user, chosen, "sheet")
    return response


def chosen_spectra(user: User, chosen: LabList) -> HttpResponseBase:
    require_open(chosen)
    stream = open_stream(chosen.digest)
    _record_download(user, chosen, "spectra")
    return attachment(stream, f"Wet lab {chosen.pk} spectra.csv", CONTENT_TYPES["csv"])


def sheet_file(sheet: pd.DataFrame, name: str, kind: Any) -> HttpResponseBase:
    if kind not in ("csv", "xlsx"):
        raise Http404
    return attachment(write_table(sheet, kind), f"{name}.{kind}", CONTENT_TYPES[kind])


@transaction.atomic
def _record_download(user: User, chosen: LabList, part: str) -> None:
    summary = f"downloaded the {part} of {chosen}"
    record(user, "lab_list.downloaded", chosen, summary)
    if (source := chosen.source) and source.project != chosen.project:
        record(user, "lab_list.downloaded", source.dataset, f"{summary}, from “{source}”")
