import io
from functools import cached_property, lru_cache
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import models
from django.urls import reverse

import analytics
from analytics.arrays import Indices
from analytics.fitting.earlier_formats import written_out
from analytics.fitting.imported import Imported
from analytics.models.classes import ClassModel
from analytics.version import VERSION
from calibweb.calibrations.automatic import models as _  # noqa: F401  (it declares its models)
from calibweb.calibrations.constituents import models as __  # noqa: F401  (so does this)
from calibweb.calibrations.plans import Plan
from calibweb.calibrations.scores import Score, assess, figures_of, scores, strongest
from calibweb.datasets.contents import closing_seal, to_evaluate
from calibweb.datasets.models import DataSetVersion, Opening, Seal
from calibweb.datasets.revealed import revealed_elsewhere
from calibweb.projects.models import Authored, ProjectOwned, Unchanging
from calibweb.server import files
from calibweb.ui.wording import words


class Cleared(PermissionDenied):
    """An abandoned trial has no model. Whatever can show closed results can show this."""


class Line(ProjectOwned):
    """A line of work on one target: every calibration tried, and the one that stands now."""

    name = models.CharField(max_length=200)
    current = models.ForeignKey("Calibration", models.PROTECT, null=True, related_name="+")
    archived = models.BooleanField(default=False)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-updated_at", "-pk"]

    def __str__(self) -> str:
        return self.name


class Calibration(Authored, Unchanging):
    """One computed model. It never changes: another setting makes a child in the same line."""

    line = models.ForeignKey(Line, models.PROTECT, related_name="calibrations")
    number = models.PositiveIntegerField(help_text="Its place in its line of work, from 1.")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")
    change = models.TextField(help_text="How it differs from its parent.")

    dataset_version = models.ForeignKey(DataSetVersion, models.PROTECT, related_name="calibrations")
    target = models.TextField()
    unit = models.TextField(blank=True)
    recipe = models.JSONField(help_text="With every default and seed written out.")
    subset = models.JSONField(null=True)
    test_set = models.JSONField(null=True)
    excluded = models.JSONField(default=list, help_text="Row numbers, from 0.")
    seals = models.JSONField(default=list, help_text="The seals whose samples were left out.")
    sealed_rows = models.JSONField(default=list)

    digest = models.CharField(
        max_length=64, db_index=True, help_text="The SHA-256 of its .calib file."
    )
    statistics = models.JSONField()
    software = models.JSONField()
    recorded_outputs = models.JSONField(
        null=True, help_text="What it gave for a few of its spectra. Release 0.2.0 kept none."
    )
    cleared_at = models.DateTimeField(
        null=True, help_text="Since when it has had no model, as nobody used it. See `rebuild/`."
    )
    file_removed = models.BooleanField(default=False)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["line", "number"], name="calibrations_numbered_once")
        ]

    def __str__(self) -> str:
        return f"{self.line.name}, trial {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("calibrations:detail", args=[self.pk])

    @cached_property
    def plan(self) -> Plan:
        # Signatures cover the stored recipe, so no migration may complete it.
        stored = {name: getattr(self, name) for name in Plan.model_fields}
        return Plan.parse(stored | {"recipe": written_out(self.recipe)})

    @property
    def release(self) -> str:
        """That of the CalibWeb which fitted it."""
        return str(self.software["calibweb"])

    @property
    def is_classifier(self) -> bool:
        return isinstance(self.plan.recipe.model, ClassModel)

    @property
    def imported(self) -> Imported | None:
        """Where it came from, if it was fitted elsewhere. Its rows are then a test set."""
        return self.plan.recipe.imported if self.recipe["model"]["kind"] == "imported" else None

    @property
    def usual_error(self) -> float | None:
        """The error that its intervals rest on."""
        return self.statistics.get("rmsep" if self.imported else "rmsecv")

    @property
    def is_cross_validated(self) -> bool:
        """A library of one sample of each material is not, nor a recipe that asks for none."""
        return not self.imported and bool(self.statistics["cross_validation"]["count"])

    @property
    def fitted(self) -> analytics.Calibration | analytics.Classifier:
        """The model. It holds reference values, so show those only through `Results`."""
        self.require_model()
        return _load(self.digest)

    @property
    def can_be_rebuilt(self) -> bool:
        return self.release == VERSION or not self.file_removed

    def require_model(self) -> None:
        if self.cleared_at:
            remedy = (
                f"Rebuild it on its page, or with POST calibrations/{self.pk}/rebuild/."
                if self.can_be_rebuilt
                else "Compute its recipe as a new trial."
            )
            raise Cleared(f"The model of “{self}” was cleared, since nobody used it. {remedy}")

    @property
    def evaluation(self) -> "Evaluation | None":
        """The latest evaluation. Lists must prefetch "evaluations"."""
        return next(iter(self.evaluations.all()), None)

    def scores(self, evaluation: "Evaluation | None") -> dict[str, Score]:
        return scores(self.statistics, evaluation.figures if evaluation else None)

    @property
    def evidence(self) -> Score:
        return strongest(self.scores(self.evaluation))

    def judged_on(self, seal: Seal) -> tuple[analytics.Spectra, Indices]:
        """The sealed spectra that lie within its subset, and their rows."""
        sealed, rows = to_evaluate(seal, self.dataset_version)
        covered = self.plan.covers(sealed.table)
        return sealed[covered], rows[covered]


class TrialPrediction(Authored):
    """What a calibration made of some files. Routine results are kept elsewhere."""

    calibration = models.ForeignKey(Calibration, models.PROTECT, related_name="trial_predictions")
    source = models.TextField(help_text="The names of the files.")
    count = models.PositiveIntegerField(help_text="The number of spectra.")
    flagged = models.PositiveIntegerField(help_text="How many are not ok, or not the expected one.")
    note = models.TextField(blank=True, help_text="How the model was adapted first, if it was.")
    adapted_digest = models.CharField(max_length=64, blank=True, help_text="Its .calib file then.")
    digest = models.CharField(max_length=64, help_text="The SHA-256 of the stored results.")
    spectra_digest = models.CharField(
        max_length=64, blank=True, help_text="That of the spectra, for a classifier's hit lists."
    )

    def __str__(self) -> str:
        return self.source

    def get_absolute_url(self) -> str:
        return reverse("calibrations:prediction", args=[self.pk])


class SensorSearch(Authored):
    """A search for the parts of the axis that predict best, after a calibration's steps."""

    calibration = models.ForeignKey(Calibration, models.PROTECT, related_name="sensor_searches")
    search = models.JSONField()
    ranges = models.JSONField(help_text="The pairs of axis values to keep.")
    recipe = models.JSONField(help_text="The calibration's, with those ranges as its last step.")
    rmsecv = models.FloatField(help_text="From an outer loop around the search.")
    rmsecv_before = models.FloatField()
    digest = models.CharField(max_length=64, help_text="The SHA-256 of the stored selection.")

    def __str__(self) -> str:
        return f"sensor search by {self.method}"

    def get_absolute_url(self) -> str:
        return reverse("calibrations:sensor_search", args=[self.pk])

    @property
    def method(self) -> str:
        return f"{words(self.search['method'])}, {words(self.search['regression'])}"


class Evaluation(ProjectOwned):
    """A calibration's verdicts on a sealed set."""

    calibration = models.ForeignKey(Calibration, models.PROTECT, related_name="evaluations")
    opening = models.OneToOneField(Opening, models.PROTECT, related_name="+")
    verdicts = models.JSONField()
    statistics = models.JSONField(null=True, help_text="As a calibration's on its test set.")
    passed = models.BooleanField(help_text="Every criterion was assessed and met.")
    overlaps = models.JSONField(help_text="The samples, groups and spectra on both sides.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"evaluation of {self.calibration}"

    @property
    def blind(self) -> bool:
        """Whether the calibration was made while the sealed values were still hidden."""
        revealed = self.opening.seal.revealed_at
        return revealed is None or self.calibration.created_at < revealed

    @cached_property
    def was_sealed_again(self) -> bool:
        """Release 0.2.0 allowed this, and its evaluations are still on record."""
        others = revealed_elsewhere(self.opening.seal)
        return any(one.revealed_at and one.revealed_at < self.created_at for one in others)

    @cached_property
    def spectra(self) -> analytics.Spectra:
        """The evaluated spectra, which lack any sealed sample that an instrument missed."""
        return self.calibration.judged_on(self.opening.seal)[0]

    @cached_property
    def figures(self) -> dict[str, Any] | None:
        """Release 0.2.0 kept none. Its figures are found again, unless a later seal hides them."""
        one = self.calibration
        if self.statistics or closing_seal(one.dataset_version, one.target, one.seals):
            return self.statistics
        return figures_of(assess(one.fitted, self.spectra, one.fitted.predict(self.spectra)))

    @property
    def sample_count(self) -> int:
        """The number of samples that had both a prediction and a reference value."""
        return self.figures["samples"] if self.figures else 0


class Study(ProjectOwned):
    """A check of a calibration that takes many refits."""

    class Kind(models.TextChoices):
        PERMUTATIONS = "permutations", "Permutation test"
        EXCLUSIONS = "exclusions", "Effect of the exclusions"

    calibration = models.ForeignKey(Calibration, models.PROTECT, related_name="studies")
    kind = models.CharField(max_length=16, choices=Kind)
    result = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["calibration", "kind"], name="calibrations_studied_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} of {self.calibration}"


class Report(Authored):
    """A validation report, as it was printed."""

    calibration = models.ForeignKey(Calibration, models.PROTECT, related_name="reports")
    title = models.TextField()
    page = models.TextField(help_text="The address of the report that it is a print of.")
    digest = models.CharField(max_length=64, help_text="The SHA-256 of the PDF.")

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("calibrations:report_file", args=[self.pk])


@lru_cache(maxsize=32)  # enough for the models that a lab has in routine use
def _load(digest: str) -> analytics.Calibration | analytics.Classifier:
    fitted = analytics.load(io.BytesIO(files.read_bytes(digest)))
    assert isinstance(fitted, analytics.Calibration | analytics.Classifier)
    return fitted
