"""The one way to a version's spectra. Each function applies the shares and the seals."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

import numpy as np
import pandas as pd
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet
from django.http import Http404

from analytics import Spectra
from analytics.arrays import Array, Indices, Mask
from analytics.core.computed_columns import with_inputs
from analytics.io import FILE_COLUMN
from calibweb.accounts.models import User
from calibweb.datasets import storage
from calibweb.datasets.models import (
    ClosedBySeal,
    DataSetVersion,
    Original,
    Seal,
    SealQuerySet,
    Share,
)
from calibweb.datasets.stored_spectra import Matrix, marks_of
from calibweb.jobs import heavy
from calibweb.jobs.kinds import QUICK
from calibweb.projects.access import Can, projects_where, roles_in
from calibweb.projects.models import Project, Role

# What these cost, in bytes of spectra that are shown.
ROW_WEIGHT = 4000  # a row's marker in a plot, or its line in a table
READING_WEIGHT = 1 / 8  # a byte that is only read and checked

Seen = Callable[[pd.DataFrame], Mask]  # the rows of a table that a fit's results show


@dataclass(frozen=True)
class Fitting:
    """What a fit may learn from. Keep `seals` with the result: see `closing_seal`."""

    spectra: Spectra
    rows: Indices  # the position of each spectrum in the version
    seals: list[int]  # the seals whose samples were left out


def for_showing(project: Project, version: DataSetVersion) -> Spectra:
    """Every row, with hidden reference values missing. Never fit a target on this.

    Values are read when they are used, so choose the rows first. A worker answers a request that
    uses too many.
    """
    require_readable(project, version)
    return _hidden(_load(project, version), version, _seals(version).hiding())


def table_for_showing(project: Project, version: DataSetVersion) -> pd.DataFrame:
    """The table of `for_showing`, without reading the spectra."""
    require_readable(project, version)
    return _without(storage.load_table(version), hidden_cells(version))


def for_fitting(project: Project, version: DataSetVersion, targets: str | Sequence[str]) -> Fitting:
    """The rows that a new fit may use. `targets` are all the columns whose values it learns."""
    require_usable(project, version)
    in_force = list(_seals(version).in_force())
    left_out = [seal for seal in in_force if bears_on(seal, version, targets)]
    hiding = [seal for seal in in_force if seal.state == "sealed"]
    return _fitting(_hidden(storage.load(version), version, hiding), version, left_out)


def for_recomputing(
    project: Project,
    version: DataSetVersion,
    targets: str | Sequence[str],
    seals: Iterable[int],
    seen: Seen | None = None,
) -> Fitting:
    """The rows of an earlier fit that kept these `seals`, read afresh from the stored files."""
    require_readable(project, version)
    require_results_open(version, targets, seals := list(seals), seen)
    spectra = _hidden(storage.load(version, cached=False), version, _seals(version).hiding())
    return _fitting(spectra, version, list(_seals(version).filter(pk__in=seals)))


def closing_seal(
    version: DataSetVersion,
    targets: str | Sequence[str],
    seals: Iterable[int],
    seen: Seen | None = None,
) -> Seal | None:
    """A seal that came after a fit, and hides values which the fit's results would give away."""
    later = _seals(version).hiding().exclude(pk__in=(seals := list(seals)))
    # Release 0.2.0 let the samples of an evaluation be sealed again.
    evaluated = _seals(version).filter(pk__in=seals).exclude(revealed_at=None)
    for seal in (seal for seal in later if bears_on(seal, version, targets)):
        is_repeat = any(set(one.samples) & set(seal.samples) for one in evaluated)
        if is_repeat or would_give_away(seal, version, seen):
            return seal
    return None


def bears_on(seal: Seal, version: DataSetVersion, learned: str | Sequence[str]) -> bool:
    """Whether a fit that learns these columns learns one that the seal hides."""
    names = [learned] if isinstance(learned, str) else learned
    return not set(names).isdisjoint(seal.columns_in(version))


def would_give_away(seal: Seal, version: DataSetVersion, seen: Seen | None = None) -> bool:
    """Whether the version has a value of the seal's, among the rows that a fit has `seen`."""
    table = storage.load_table(version)
    inputs = with_inputs(seal.version.columns, seal.target)
    valued = table.reindex(columns=inputs).notna().any(axis=1).to_numpy()
    return bool((sealed_rows(seal, version) & valued & (seen(table) if seen else True)).any())


def require_results_open(
    version: DataSetVersion,
    targets: str | Sequence[str],
    seals: Iterable[int],
    seen: Seen | None = None,
) -> None:
    if seal := closing_seal(version, targets, seals, seen):
        raise ClosedBySeal(
            "This was fitted before some of its samples were sealed, and would give their"
            " reference values away. Fit it again, or wait for the first evaluation.",
            seal,
        )


def seal_since(time: datetime | None, *versions: DataSetVersion) -> Seal | None:
    """A seal from this time on that hides something in these versions, or in their originals."""
    for version in versions:
        for seal in _seals(version).hiding().filter(created_at__gte=time):
            if would_give_away(seal, version) or originals_hidden_by(seal, version).exists():
                return seal
    return None


def require_no_seal_since(time: datetime | None, *versions: DataSetVersion) -> None:
    """Before keeping a copy of values that were read from this time on."""
    if seal := seal_since(time, *versions):
        raise ClosedBySeal("Some of these values have been sealed meanwhile. Start again.", seal)


def hidden_cells(version: DataSetVersion, seals: Iterable[Seal] | None = None) -> dict[str, Mask]:
    """For each column with hidden values, their rows."""
    cells: dict[str, Mask] = {}
    for seal in _seals(version).hiding() if seals is None else seals:
        rows = sealed_rows(seal, version)
        for name in seal.columns_in(version):
            if name in version.columns:
                cells[name] = cells.get(name, False) | rows
    return cells


def sealed_rows(seal: Seal, version: DataSetVersion) -> Mask:
    """The seal's rows in any version: under earlier ids too, and with later replicates."""
    samples = storage.load_table(version)["sample"]
    positions = seal.rows if seal.dataset_id == version.dataset_id else []
    return samples.isin([*seal.samples, *samples[samples.index.isin(positions)]]).to_numpy()


def to_evaluate(seal: Seal, version: DataSetVersion) -> tuple[Spectra, Indices]:
    """The spectra on which a fit of `version` is judged, and their rows. Hidden values stay so.

    They are the rows fixed at sealing, with the corrections that a later `version` has. A copy
    has its own spectra of the samples, and takes their values as they stood when it was made.
    """
    if seal.dataset_id == version.dataset_id:
        source = max(version, seal.version, key=lambda one: one.number)
        return _as_opened(seal, source)[seal.rows], np.array(seal.rows)
    rows = np.flatnonzero(sealed_rows(seal, version))
    spectra = for_showing(seal.project, version)[rows]
    made = max(version.created_at, seal.version.created_at)
    source = seal.dataset.versions.filter(created_at__lte=made).latest("number")
    known = _as_opened(seal, source)[seal.rows]
    for name in filter(None, [seal.target, source.columns[seal.target].error_column]):
        is_class = source.columns[name].role == "class"
        cells = known.table[name] if is_class else pd.Series(known.reference(name))
        values = cells.groupby(known.table["sample"]).agg("first" if is_class else "mean")
        spectra.table[name] = spectra.table["sample"].map(values)
    return spectra, rows


def require_readable(project: Project, version: DataSetVersion) -> None:
    if version.dataset.project_id == project.pk:
        return
    if not DataSetVersion.objects.readable_in(project).filter(pk=version.pk).exists():
        raise _no_access(project, version)


def require_usable(project: Project, version: DataSetVersion) -> None:
    if version.dataset.project_id == project.pk:
        return
    if not DataSetVersion.objects.usable_in(project).filter(pk=version.pk).exists():
        raise _no_access(project, version)


def require_light(
    project: Project, version: DataSetVersion, weight: float, title: str = "", queue: str = QUICK
) -> None:
    """Leave the request to a worker, if it costs as much as showing `weight` bytes of spectra."""

    def has_seal_since(time: datetime) -> bool:
        return Seal.objects.hiding().filter(created_at__gte=time).exists()

    if heavy.is_too_much(weight):
        title = title or f"Show “{version}”"
        raise heavy.TooHeavy(project, title, version.size, has_seal_since, queue)


def project_building_on(
    user: User, version: DataSetVersion, project: Project | None = None
) -> Project:
    """The project for new work on a version: the one given, its own, or the one it is shared with.

    The caller still checks the user's role there.
    """
    if project is None:
        candidates = projects_reading(user, version)
        if not candidates:
            raise Http404
        building = set(projects_where(user, Can.BUILD))
        candidates = [one for one in candidates if one in building] or candidates[:1]
        if len(candidates) > 1 and candidates[0] != version.project:
            raise ValidationError(
                {"project": "Several of your projects have these data. Name one."}
            )
        project = candidates[0]
    require_usable(project, version)
    return project


def projects_reading(user: User, version: DataSetVersion) -> list[Project]:
    """The user's projects in which this version can be read, its own project first."""
    mine = Project.objects.visible_to(user)
    shares = Share.objects.filter(version=version)
    live = shares.live()
    reading = (
        mine.filter(pk=version.dataset.project_id)
        | mine.filter(pk__in=live.values("to_project"))
        | mine.filter(lab__in=live.values("to_lab"))
        | mine.filter(pk__in=shares.values("holds__project"))
    )
    return sorted(reading, key=lambda one: one.pk != version.dataset.project_id)


def project_reading(user: User, version: DataSetVersion, named: str | None) -> Project:
    """Where a version opens, and its use is audited: in the project with this id, if it can."""
    return named_first(projects_reading(user, version), named)[0]


def named_first(projects: Iterable[Project], named: str | None) -> list[Project]:
    return sorted(projects, key=lambda one: str(one.pk) != named)


def originals_for(user: User, version: DataSetVersion) -> list[Original]:
    """The version's original files that this user may download."""
    originals = Original.objects.visible_to(user).of(version)
    for seal in seals_on_originals(user, version):
        originals = originals.exclude(pk__in=originals_hidden_by(seal, version))
    return list(originals)


def seals_on_originals(user: User, version: DataSetVersion) -> list[Seal]:
    """While values are hidden, only the owning project's reviewers get files that hold them."""
    seals = list(_seals(version).hiding())
    return [] if not seals or Role.REVIEWER in roles_in(user, version.project) else seals


def originals_hidden_by(seal: Seal, version: DataSetVersion) -> QuerySet[Original]:
    """A file is safe if it holds no values, or only those of spectra before the sealed ones."""
    first = min(np.flatnonzero(sealed_rows(seal, version)), default=version.spectra_count)
    originals = Original.objects.of(version).filter(spectra_only=False)
    return originals.exclude(self_contained=True, version__spectra_count__lte=first)


def origin_of(user: User, version: DataSetVersion, row: int) -> Original | None:
    """The original that a spectrum was read from, if the user can see the originals."""
    name = str(storage.load_table(version).iloc[row].get(FILE_COLUMN))
    added_in = version.dataset.versions.filter(spectra_count__gt=row).earliest("number")
    # A member of a ZIP file is named after it.
    names = accumulate(name.split("/"), "{}/{}".format)
    return Original.objects.visible_to(user).filter(version=added_in, name__in=names).first()


def rows_like(project: Project, version: DataSetVersion, values: Array) -> list[int]:
    """The rows that hold this very spectrum."""
    spectra, mark = for_showing(project, version), marks_of(values[None]).tobytes()
    marks = storage.matrix_of(version).fingerprints()
    alike = (row for row, one in enumerate(marks) if one == mark)
    return [row for row in alike if np.array_equal(spectra[row].values[0], values, equal_nan=True)]


def targets_with_covariance(version: DataSetVersion) -> list[str]:
    return list(storage.covariance_digests(version))


def stored_digests(version: DataSetVersion) -> list[str]:
    """Every stored file that the version consists of, apart from its originals."""
    return [version.digest, *storage.parts(version)]


def stored_files_for(user: User, version: DataSetVersion) -> dict[str, str]:
    """The stored files' digests by an archive's names, or none if they hold hidden values."""
    has_hidden = any(rows.any() for rows in hidden_cells(version).values())
    if has_hidden and Role.REVIEWER not in roles_in(user, version.project):
        return {}
    folders = {"npy": "arrays", "json": "table"}
    parts = {f"{folders[kind]}/{one}.{kind}": one for one, kind in storage.parts(version).items()}
    return {"data.json": version.digest, **parts}


def _no_access(project: Project, version: DataSetVersion) -> Exception:
    if not version.shares.reaching([project]).exists():
        return Http404()
    return PermissionDenied(
        "These data are no longer shared with this project. Ask their owners to share them again."
    )


def _seals(version: DataSetVersion) -> SealQuerySet:
    return Seal.objects.covering(version.dataset).select_related("version")


def _as_opened(seal: Seal, version: DataSetVersion) -> Spectra:
    """A set's seals open one after another, and one may hide what another has just revealed."""
    require_readable(seal.project, version)
    hiding = _seals(version).hiding()
    others = [one for one in hiding if not (seal.revealed_at and one.group == seal.group)]
    return _hidden(_load(seal.project, version), version, others)


def _load(project: Project, version: DataSetVersion) -> Spectra:
    def before_reading(matrix: Matrix, rows: Indices) -> None:
        used = len(rows) * max(8 * matrix.width, ROW_WEIGHT)
        require_light(project, version, max(used, READING_WEIGHT * matrix.bytes_to_read(rows)))

    spectra = storage.load(version)
    spectra.before_reading = before_reading
    return spectra


def _hidden(spectra: Spectra, version: DataSetVersion, seals: Iterable[Seal]) -> Spectra:
    cells = hidden_cells(version, seals)
    spectra.table = _without(spectra.table, cells)
    for target in cells.keys() & spectra.covariances.keys():
        covariance = spectra.covariances[target]
        shown = ~covariance.index.isin(spectra.table["sample"][cells[target]])
        spectra.covariances[target] = covariance.loc[shown, shown]
    return spectra


def _without(table: pd.DataFrame, cells: dict[str, Mask]) -> pd.DataFrame:
    for name, rows in cells.items():
        table[name] = table[name].mask(rows)
    return table


def _fitting(spectra: Spectra, version: DataSetVersion, left_out: list[Seal]) -> Fitting:
    kept = np.ones(len(spectra), bool)
    for seal in left_out:
        kept &= ~sealed_rows(seal, version)
    rows = np.flatnonzero(kept)
    used = spectra if kept.all() else spectra[rows]
    in_memory = used.with_values(used.values, used.axis)  # or each fold would read its rows again
    return Fitting(in_memory, rows, [seal.pk for seal in left_out])
