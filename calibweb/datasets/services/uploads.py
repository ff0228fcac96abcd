"""Uploading files, previewing them under the user's choices, and importing them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.utils import timezone

from analytics.io import ImportChoices
from analytics.io.ids import stem
from analytics.io.limits import check_bytes
from calibweb.accounts.models import User
from calibweb.audit.services import record
from calibweb.datasets import staging
from calibweb.datasets.jobs import ImportUpload, PreviewUpload, lock_upload, remove_upload
from calibweb.datasets.models import DataSet, Upload
from calibweb.datasets.reading import id_pattern_of
from calibweb.datasets.services.versions import require_unarchived
from calibweb.jobs.kinds import KINDS, LONG, QUICK, JobKind
from calibweb.jobs.models import Job
from calibweb.jobs.services import submit
from calibweb.projects.access import Can, require
from calibweb.projects.models import Project
from calibweb.server.errors import refuse_nul
from calibweb.ui.numbers import counted

KEPT_FOR = timedelta(days=7)
QUICK_BYTES, QUICK_FILES = 10_000_000, 400  # more would hold up the workbench's queue
# The routine app builds on this one, so its jobs are known here only by name.
FOR_ROUTINE: dict[type[JobKind], str] = {
    PreviewUpload: "routine.preview_references",
    ImportUpload: "routine.deliver_references",
}


def import_files(
    user: User,
    place: Project | DataSet,
    files: Sequence[File],
    *,
    name: str = "",
    note: str = "",
    choices: dict[str, Any] | None = None,
) -> Job:
    """Import without a preview. `note` describes a new data set, or says why one changes."""
    with _new_upload(user, place, files, choices or {}) as upload:
        return import_upload(user, upload, name or upload.name, note)


def preview_files(
    user: User,
    place: Project | DataSet,
    files: Sequence[File],
    choices: dict[str, Any],
    *,
    for_routine: bool = False,
) -> Upload:
    with _new_upload(user, place, files, choices) as upload:
        upload.for_routine = for_routine
        _submit(PreviewUpload, user, upload, f"Read {upload}")
        summary = f"uploaded {counted(len(files), 'file')} for a preview"
        record(user, "upload.started", upload, summary)
    return upload


def add_files(user: User, upload: Upload, files: Sequence[File]) -> Job:
    require(user, upload.project, Can.BUILD)
    with staged_files(files, upload.files) as staged, transaction.atomic():
        upload.files = staged
        return _submit(PreviewUpload, user, upload, f"Read {upload}")


@transaction.atomic
def choose(user: User, upload: Upload, choices: dict[str, Any], *, reread: bool = True) -> None:
    require(user, upload.project, Can.BUILD)
    upload.choices = checked_choices(choices)
    if reread:
        _submit(PreviewUpload, user, upload, f"Read {upload}")
    else:
        upload.save(update_fields=["choices"])


@transaction.atomic
def import_upload(
    user: User, upload: Upload, name: str, note: str, *, from_page: bool = False
) -> Job:
    require(user, upload.project, Can.BUILD)
    if upload.for_routine:
        if (upload.preview or {}).get("corrections") and not note.strip():
            raise ValidationError({"reason": "Say why values on record are corrected."})
    elif upload.dataset is None:
        upload.name = name.strip()
        DataSet(name=upload.name, description=note).clean_fields(["project", "created_by"])
    elif not note.strip():
        raise ValidationError({"reason": "Say why the data set changes."})
    return _submit(ImportUpload, user, upload, f"Import {upload}", note=note, from_page=from_page)


@transaction.atomic
def discard(user: User, upload: Upload) -> None:
    require(user, upload.project, Can.BUILD)
    lock_upload(upload.pk)
    record(user, "upload.discarded", upload, f"discarded the upload “{upload}”")
    remove_upload(upload)


@contextmanager
def _new_upload(
    user: User, place: Project | DataSet, files: Sequence[File], choices: dict[str, Any]
) -> Iterator[Upload]:
    project, dataset = (place, None) if isinstance(place, Project) else (place.project, place)
    require(user, project, Can.BUILD)
    if dataset:
        require_unarchived(dataset)
        choices = {"id_pattern": id_pattern_of(dataset) or None} | choices
    choices = checked_choices(choices)
    with staged_files(files, []) as staged, transaction.atomic():
        for forgotten in Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR):
            remove_upload(forgotten)
        name = dataset.name if dataset else _suggested_name(staged)
        yield Upload.objects.create(
            project=project,
            dataset=dataset,
            name=name,
            files=staged,
            choices=choices,
            created_by=user,
        )


@contextmanager
def staged_files(files: Sequence[File], earlier: staging.Staged) -> Iterator[staging.Staged]:
    if not files:
        raise ValidationError({"files": "Choose at least one file."})
    check_bytes(sum(file.size for file in files) + sum(file["size"] for file in earlier))
    staged = staging.stage(files, earlier)
    try:
        yield staged
    except BaseException:
        staging.remove(staged[len(earlier) :])
        raise


def checked_choices(choices: dict[str, Any]) -> dict[str, Any]:
    checked = ImportChoices.checked(choices).model_dump(exclude_defaults=True)
    refuse_nul(checked)
    return checked


def _suggested_name(staged: staging.Staged) -> str:
    folder, is_inside, _ = staged[0]["name"].partition("/")
    if is_inside and folder.strip():
        return str(folder[:200])
    if len(staged) > 3:
        return f"Import of {timezone.localdate():%Y-%m-%d}"
    return stem(max(staged, key=lambda file: file["size"])["name"])[:200] or "Spectra"


def _submit(kind: type[JobKind], user: User, upload: Upload, title: str, **params: Any) -> Job:
    kind = type(KINDS[FOR_ROUTINE[kind]]) if upload.for_routine else kind
    base = upload.dataset.latest if upload.dataset else None
    size = staging.size_to_read(upload.files) + (base.size if base else 0)
    params |= {
        "upload": upload.pk,
        "choices": upload.choices,
        "base": base and base.pk,
        "size": size,
    }
    queue = QUICK if size <= QUICK_BYTES and len(upload.files) <= QUICK_FILES else LONG
    upload.job = submit(kind, user, upload.project, params, title=title, queue=queue)
    upload.save(update_fields=["name", "for_routine", "files", "choices", "job"])
    return upload.job
