"""Removing what nobody needs any more. The server does this a few times a day."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from calibweb.calibrations.clearing import clear_abandoned
from calibweb.datasets.models import Upload
from calibweb.jobs.jobs import remove_unclaimed_answers
from calibweb.jobs.models import Job
from calibweb.server import files

DRAFTS = [f"{files.DRAFT}*", "." + 8 * "[a-z0-9_]"]  # the second as release 0.2.0 named them
GRACE = timedelta(days=1)  # a younger file may belong to a request that is still under way


def tidy() -> None:
    for folder in (settings.MEDIA_ROOT, settings.DATA_DIR / "backups"):
        for pattern in DRAFTS:
            files.remove_stale(Path(folder).rglob(pattern))
    files.remove_stale(settings.ATTEMPTS_DIR.glob("*.djcache"))  # none counts for as long as a day
    _remove_unclaimed_uploads()
    remove_unclaimed_answers()
    clear_abandoned()


def _remove_unclaimed_uploads() -> None:
    staged = [
        *Upload.objects.values_list("files", flat=True),
        *(job.params.get("files") or [] for job in Job.objects.unfinished()),
    ]
    claimed = {file["key"] for upload in staged for file in upload}
    with suppress(FileNotFoundError):
        for key in {f"uploads/{name}" for name in default_storage.listdir("uploads")[1]} - claimed:
            if default_storage.get_modified_time(key) < timezone.now() - GRACE:
                default_storage.delete(key)
