from typing import Any

from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from calibweb.calibrations.serializers import EvidenceSerializer, records
from calibweb.datasets.api.access import (
    IN_PROJECT,
    GrantSerializer,
    RevocationSerializer,
    TermsSerializer,
)
from calibweb.datasets.services.shares import change, revoke
from calibweb.projects.models import Project
from calibweb.registry.models import ModelShare, ModelVersion
from calibweb.registry.services import shares
from calibweb.rest.visible import ReadableViewSet, VisibleId, VisibleViewSet


class ModelShareSerializer(GrantSerializer):
    model_version = VisibleId(ModelVersion, source="version")


class SharedModelSerializer(serializers.ModelSerializer[ModelVersion]):
    name = serializers.CharField(source="model.name")
    target = serializers.CharField(source="calibration.target")
    unit = serializers.CharField(source="calibration.unit")
    lab = serializers.CharField(source="project.lab.name")
    rmsecv = serializers.FloatField(source="calibration.statistics.rmsecv", allow_null=True)
    sealed_rmsep = serializers.FloatField(source="shown_evaluation.figures.rmse", allow_null=True)
    evidence = EvidenceSerializer()

    class Meta:
        model = ModelVersion
        fields = [
            *("id", "name", "number", "lab", "target", "unit", "purpose", "digest"),
            *("rmsecv", "sealed_rmsep", "evidence"),
        ]


class SharedFilesSerializer(serializers.Serializer[None]):
    files = serializers.ListField(child=serializers.FileField(), min_length=1)


class ShareActions(ReadableViewSet):
    filterset_fields = ["project", "version"]

    def create(self, request: Request) -> Response:
        """Let another project or lab predict with an approved version.

        A receiver has one share of a version. Sharing again gives that one the new terms.
        """
        share = shares.share_version(self.user, **self.validated(self.get_serializer_class()))
        return Response(self.get_serializer(share).data, status=201)

    @extend_schema(request=TermsSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change when a share ends."""
        share = change(self.user, self.get_object(), **self.validated(TermsSerializer))
        return Response(self.get_serializer(share).data)

    @extend_schema(request=RevocationSerializer)
    @action(detail=True, methods=["post"])
    def revoke(self, request: Request, pk: str) -> Response:
        share = self.get_object()
        revoke(self.user, share, **self.validated(RevocationSerializer))
        return Response(self.get_serializer(share).data)


class ShareViewSet(ShareActions):
    """The model versions that your projects share with others."""

    queryset = ModelShare.objects.all()
    serializer_class = ModelShareSerializer


class ReceivedActions(mixins.ListModelMixin, VisibleViewSet):
    kind: Any

    def get_queryset(self) -> QuerySet[Any]:
        versions: QuerySet[Any] = self.kind.objects.with_sources().select_related("project__lab")
        if getattr(self, "swagger_fake_view", False):
            return versions.none()
        mine = list(Project.objects.visible_to(self.user))
        received = self.kind.share_kind().objects.received_in(mine)
        return versions.filter(pk__in=received.values("version"))

    @extend_schema(
        parameters=[IN_PROJECT], request=SharedFilesSerializer, responses=OpenApiTypes.OBJECT
    )
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def predict(self, request: Request, pk: str) -> Response:
        """A trial prediction of the spectra in some files. Nothing is stored."""
        named = request.query_params.get("project")
        found = shares.received(self.user, int(pk), named, self.kind.share_kind())
        table, note = shares.predict_shared(self.user, *found, request.FILES.getlist("files"))
        return Response({"results": records(table), "note": note})


class ReceivedViewSet(ReceivedActions):
    """The approved model versions that others share with your projects."""

    kind = ModelVersion
    serializer_class = SharedModelSerializer

    def get_queryset(self) -> QuerySet[Any]:
        versions = super().get_queryset().select_related("evaluation")
        return versions.prefetch_related("calibration__evaluations")
