from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.exceptions import ParseError
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.io import CONTENT_TYPES
from analytics.io.writing import TableFormat
from calibweb.projects.models import Project
from calibweb.registry.models import ModelVersion, NamedModel, Product, ProductVersion
from calibweb.registry.usable import unknown, versions_in_use_in
from calibweb.rest.json_bodies import JSONParser
from calibweb.rest.visible import ReadableViewSet, VisibleViewSet
from calibweb.routine.api import serializers
from calibweb.routine.api.requests import FilesSerializer, NumbersSerializer
from calibweb.routine.api.serializers import (
    RunWithResultsSerializer,
    VoidingSerializer,
    run_with_rows,
)
from calibweb.routine.filters import ResultFilter, RoutineFilter
from calibweb.routine.materials import Labels
from calibweb.routine.models import Result, Run
from calibweb.routine.services import amending, exports, predicting

ORIGIN = ["station", "run", "version__calibration"]
RESULTS_OF = {"model": "station__model", "product": "run__product_version__product"}
KEY = OpenApiParameter(
    "Idempotency-Key",
    location=OpenApiParameter.HEADER,
    description="A repeated request with the same key stores nothing, and gets the first answer.",
)
KIND = OpenApiParameter("kind", location=OpenApiParameter.PATH, enum=["csv", "xlsx"])
TABLES = {(200, CONTENT_TYPES[kind].split(";")[0]): OpenApiTypes.BINARY for kind in ("csv", "xlsx")}


class ModelViewSet(mixins.ListModelMixin, VisibleViewSet):
    """The models that can give routine results now: your projects' own, and shared ones."""

    queryset = ModelVersion.objects.none()
    serializer_class = serializers.RoutineModelSerializer

    def get_queryset(self) -> QuerySet[Any]:
        if getattr(self, "swagger_fake_view", False):
            return self.queryset
        return versions_in_use_in(list(Project.objects.known_to(self.user)), self.queryset.model)


class ProductViewSet(ModelViewSet):
    """The products that can give routine results now: your projects' own, and shared ones."""

    queryset: Any = ProductVersion.objects.none()
    serializer_class: Any = serializers.RoutineProductSerializer


class RunViewSet(mixins.ListModelMixin, VisibleViewSet):
    """A run holds the results of one request."""

    queryset = Run.objects.select_related(
        "instrument", "version__calibration", "product_version", "created_by"
    )
    serializer_class = serializers.RunSerializer
    filterset_fields = ["project", "station"]
    parser_classes = [JSONParser, MultiPartParser]
    keeps_own_keys = True  # a run holds its key for good, whichever token repeats it

    @extend_schema(
        parameters=[KEY],
        request={"application/json": NumbersSerializer, "multipart/form-data": FilesSerializer},
        responses={201: RunWithResultsSerializer, 200: RunWithResultsSerializer},
    )
    def create(self, request: Request) -> Response:
        """Record the results of a model's or a product's version in use. 200: nothing was new."""
        kind: Any = FilesSerializer if "multipart" in request.content_type else NumbersSerializer
        given = self.validated(kind)
        key = request.headers.get(KEY.name, "").strip() or given["idempotency_key"]
        if len(key) > 200 or not key.isprintable():
            raise ParseError("An idempotency key has at most 200 printable characters.")
        noun = "model" if "model" in given else "product"
        measurement = kind.measurement(given)
        order = predicting.Order(
            self.user,
            given.get("project") or self._project_of(noun, given[noun]),
            ModelVersion if noun == "model" else ProductVersion,
            given[noun],
            given["instrument"],
            measurement.of_sample(given["sample"]) if given["sample"] else measurement,
            measured_at=given.get("measured_at"),
            key=key,
            earlier=Q(**{RESULTS_OF[noun]: given[noun]}) if given["only_new"] else None,
            new_instrument=given["new_instrument"],
            instrument_alias=given["instrument_alias"],
            fields=given["fields"],
            repeated=given["repeated"],
            labels=Labels(given["material"], given["expected"]),
        )
        outcome = predicting.carry_out(order)
        return Response(run_with_rows(outcome.run), status=201 if outcome.is_new else 200)

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        ids = self.filter_queryset(self.get_queryset()).values_list("pk", flat=True)
        page = self.queryset.filter(pk__in=self.paginate_queryset(ids) or [])  # joins only these
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    @extend_schema(responses=RunWithResultsSerializer)
    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(run_with_rows(self.get_object()))

    def _project_of(self, noun: str, pk: int) -> Project:
        if self.user.token:
            return self.user.token.project
        named = (NamedModel if noun == "model" else Product).objects
        if found := named.filter(project__in=Project.objects.known_to(self.user), pk=pk).first():
            return found.project
        raise ValidationError({noun: f"{unknown(noun)} For a shared one, name your project."})


class VoidableViewSet(ReadableViewSet):
    def page_of_ids(self, rows: Any) -> Any:
        """Sorting and counting go by the ids alone, and only one page is joined with the rest."""
        # With the projects listed, SQLite reads a single one's index in order, and need not sort.
        chosen = self.filter_queryset(rows.shown_in(list(Project.objects.known_to(self.user))))
        if self._asked()["voided"] is None:
            chosen = chosen.filter(voiding=None)
        return self.paginate_queryset(chosen.values_list("pk", flat=True))

    def exported_project(self) -> Project:
        pk = self._asked()["project"] or (self.user.token and self.user.token.project_id)
        if project := Project.objects.known_to(self.user).filter(pk=pk).first():
            return project
        raise ValidationError({"project": "Give the id of one of your projects."})

    def _asked(self) -> dict[str, Any]:
        form = RoutineFilter(self.request.query_params, Result.objects.none()).form
        form.full_clean()
        return dict(form.cleaned_data)


class ResultViewSet(VoidableViewSet):
    """Each model's routine results, the last measured first. A wrong one can be voided."""

    queryset = Result.on_record.with_alarm().select_related(*ORIGIN, "voiding")
    serializer_class = serializers.ResultSerializer
    filterset_class = ResultFilter

    def get_queryset(self) -> QuerySet[Any]:
        if getattr(self, "swagger_fake_view", False):
            return self.queryset
        return exports.with_references(
            super().get_queryset(), Project.objects.visible_to(self.user)
        )

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        rows = self.queryset.filter(pk__in=self.page_of_ids(Result.on_record))
        page = exports.with_references(rows, Project.objects.visible_to(self.user))
        return self.get_paginated_response(serializers.reading_rows(page, serializers.RESULT))

    @extend_schema(parameters=[KIND], responses=TABLES, filters=True)
    @action(detail=False, url_path="export/(?P<kind>csv|xlsx)")
    def export(self, request: Request, kind: TableFormat) -> HttpResponseBase:
        """One project's results as a table. With a session, `project` is required."""
        results = self.filter_queryset(Result.objects.visible_to(self.user))
        query = request.query_params.dict()
        return exports.results_table(self.user, self.exported_project(), results, kind, query)

    @extend_schema(request=VoidingSerializer)
    @action(detail=True, methods=["post"])
    def void(self, request: Request, pk: str) -> Response:
        """Void it. A product's scan is voided for all its models, and its sample judged again."""
        amending.void_result(self.user, self.get_object(), **self.validated(VoidingSerializer))
        return Response(self.get_serializer(self.get_queryset().get(pk=pk)).data)

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True)
    def file(self, request: Request, pk: str) -> HttpResponseBase:
        """The file that the spectrum came in, unchanged."""
        return exports.raw_file(self.user, self.get_object())

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.BINARY})
    @action(detail=True)
    def spectrum(self, request: Request, pk: str) -> HttpResponseBase:
        """The raw spectrum, as CSV."""
        return exports.spectrum(self.user, self.get_object())
