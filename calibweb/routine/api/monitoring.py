from typing import Any

import django_filters
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from calibweb.calibrations.serializers import records
from calibweb.projects.models import Project
from calibweb.rest.filters import IdFilter
from calibweb.rest.times import WrittenTime
from calibweb.rest.visible import ReadableViewSet, VisibleId, VisibleViewSet
from calibweb.routine.grid import Health, Survey
from calibweb.routine.history import History
from calibweb.routine.models import Alarm, Chart, Finding, Instrument, Mark, Station
from calibweb.routine.services import alarms, instruments
from calibweb.routine.suggestions import MOST_SUGGESTED, USUAL_COUNT, Suggestion, suggestions


class InstrumentEventSerializer(serializers.Serializer[Mark]):
    id = serializers.IntegerField(read_only=True)
    instrument = VisibleId(Instrument)
    text = serializers.CharField(max_length=100)
    time = WrittenTime(required=False, help_text="By default, now.")


class MarkViewSet(mixins.ListModelMixin, VisibleViewSet):
    """What happened to an instrument, such as a lamp change. Its charts show these."""

    queryset = Mark.objects.all()
    serializer_class = InstrumentEventSerializer
    filterset_fields = ["project", "instrument"]

    def create(self, request: Request) -> Response:
        mark = instruments.mark(self.user, **self.validated(InstrumentEventSerializer))
        return Response(InstrumentEventSerializer(mark).data, status=201)


class StationSerializer(serializers.ModelSerializer[Station]):
    name = serializers.CharField(source="__str__")
    health = serializers.SerializerMethodField()

    class Meta:
        model = Station
        fields = ["id", "project", "name", "model", "instrument", "health", "checked_at"]

    @extend_schema_field(serializers.ChoiceField(Health.choices))
    def get_health(self, station: Station) -> str:
        return str(self.context["survey"].standing(station).health)


class PointSerializer(serializers.Serializer[None]):
    result = serializers.IntegerField(help_text="The first of the replicates.")
    sample = serializers.CharField()
    version = serializers.IntegerField()
    time = serializers.DateTimeField()
    value = serializers.FloatField(allow_null=True, help_text="The mean of the replicates.")
    centre = serializers.FloatField(allow_null=True, help_text="Null while there are no limits.")
    warning = serializers.FloatField(allow_null=True, help_text="As a distance from the centre.")
    action = serializers.FloatField(allow_null=True)
    rule = serializers.CharField(allow_blank=True, help_text="The rule that it helps to break.")

    class Meta:
        ref_name = "ChartPoint"


class ReferencePointSerializer(PointSerializer):
    reported = serializers.CharField(help_text="The reference value or class.")
    difference = serializers.FloatField(allow_null=True, help_text="Predicted minus reference.")

    class Meta:
        ref_name = "ReferencePoint"


class CheckSamplePointSerializer(PointSerializer):
    reference = serializers.FloatField(allow_null=True, help_text="Its reference value, if any.")

    class Meta:
        ref_name = "CheckSamplePoint"


class ChartsSerializer(serializers.Serializer[None]):
    references = ReferencePointSerializer(many=True)
    check_samples = CheckSamplePointSerializer(many=True)


class SuggestionSerializer(serializers.Serializer[Suggestion]):
    sample = serializers.CharField(source="result.sample")
    result = serializers.IntegerField(source="result.pk")
    reason = serializers.CharField()


class SuggestionsSerializer(serializers.Serializer[Any]):
    results = SuggestionSerializer(many=True)


class CountSerializer(serializers.Serializer[None]):
    count = serializers.IntegerField(min_value=1, max_value=MOST_SUGGESTED, default=USUAL_COUNT)


class StationViewSet(ReadableViewSet):
    """A station is a model at work on one instrument: a cell of the manager's grid."""

    queryset = Station.objects.select_related("model", "instrument")
    serializer_class = StationSerializer
    filterset_fields = ["project", "model", "instrument"]

    def get_serializer_context(self) -> dict[str, Any]:
        context = dict(super().get_serializer_context())
        if getattr(self, "swagger_fake_view", False):
            return context
        return context | {"survey": Survey(list(Project.objects.visible_to(self.user)))}

    @extend_schema(responses=ChartsSerializer)
    @action(detail=True)
    def charts(self, request: Request, pk: str) -> Response:
        """The points and limits of its control charts. T² and Q are in the results."""
        history = History(self.get_object())
        references = history.references[list(ReferencePointSerializer().fields)]
        repeats = history.check_samples.dropna(subset="value")
        repeats = repeats[list(CheckSamplePointSerializer().fields)]
        return Response({"references": records(references), "check_samples": records(repeats)})

    @extend_schema(parameters=[CountSerializer], responses=SuggestionsSerializer)
    @action(detail=True)
    def suggestions(self, request: Request, pk: str) -> Response:
        """The recent samples that are most worth a reference analysis, the best first."""
        found = suggestions(self.get_object(), self.query(CountSerializer)["count"])
        return Response(SuggestionsSerializer({"results": found}).data)


class FindingSerializer(serializers.ModelSerializer[Finding]):
    target = serializers.CharField(source="station.model.target")

    class Meta:
        model = Finding
        ref_name = "AlarmFinding"
        fields = ["station", "version", "target", "chart", "text", "evidence", "since", "found_at"]


class AlarmSerializer(serializers.ModelSerializer[Alarm]):
    """`station`, `version`, `chart`, `text` and `evidence` are those of its first finding."""

    station = serializers.IntegerField(source="first.station_id")
    version = serializers.IntegerField(source="first.version_id")
    chart = serializers.ChoiceField(Chart.choices, source="first.chart")
    text = serializers.CharField(source="first.text")
    evidence = serializers.ListField(source="first.evidence", child=serializers.IntegerField())
    since = serializers.DateTimeField(
        help_text="When the first result of any finding was measured."
    )
    findings = FindingSerializer(source="grounds", many=True)
    closed_by = serializers.CharField(source="closed_by.username", allow_null=True)

    class Meta:
        model = Alarm
        fields = [
            *("id", "project", "instrument", "subject", "findings"),
            *("station", "version", "chart", "text", "evidence", "since"),
            *("raised_at", "closed_at", "closed_by", "reason", "withdrawn"),
        ]


class ClosingSerializer(serializers.Serializer[None]):
    reason = serializers.CharField(max_length=1000)


class AlarmFilter(django_filters.FilterSet):
    project = IdFilter()
    instrument = IdFilter()
    station = IdFilter(method="at_station", help_text="Of any of its findings.")
    open = django_filters.BooleanFilter(
        "closed_at", "isnull", widget=django_filters.widgets.BooleanWidget
    )

    def at_station(self, alarms: Any, name: str, station: int) -> Any:
        return alarms.touching(station=station)


class AlarmViewSet(ReadableViewSet):
    queryset = Alarm.objects.with_findings().select_related("closed_by")
    serializer_class = AlarmSerializer
    filterset_class = AlarmFilter

    @extend_schema(request=ClosingSerializer)
    @action(detail=True, methods=["post"])
    def close(self, request: Request, pk: str) -> Response:
        """Close it with a reason. The rules then start afresh."""
        alarm = alarms.close(self.user, self.get_object(), **self.validated(ClosingSerializer))
        return Response(AlarmSerializer(alarm).data)
