"""Every page and API route, as everyone. Apps declare their routes as walk.py describes."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, replace
from html import unescape
from importlib import import_module

import pytest
from django.apps import apps
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.db.models import F, TextField, Value
from django.db.models.functions import Concat
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, reverse
from rest_framework.test import APIClient

from calibweb.accounts.models import User
from calibweb.audit.models import Event
from calibweb.datasets.models import DataSet, DataSetVersion
from calibweb.jobs.models import Job
from calibweb.projects.models import Lab, Project, Role, Scope
from calibweb.registry.models import ModelVersion, NamedModel, Part, Product, ProductVersion
from calibweb.urls import APPS
from tests.calibweb.documented import JSON, departures
from tests.calibweb.walk import MEMBERS, PUBLIC, STRANGERS
from tests.fixtures.people import make_token

# Roles do not depend on the database. submissions/test_walks.py takes every route to PostgreSQL.
pytestmark = pytest.mark.sqlite_only

MARKUP = "<i id='mark'>"
SECRET = "confidential"
FREE_TEXT = {"name", "full_name", "description", "title", "text", "note", "reason", "purpose"}
# A share is meant to show these names to its receiver.
SHARED_THROUGH = {
    DataSet: "versions__shares",
    NamedModel: "versions__shares",
    ModelVersion: "shares",
    Product: "versions__shares",
    ProductVersion: "shares",
}
# Operators may read what was typed into these, and into nothing else.
NOT_FOR_OPERATORS = "backroom"
FOR_OPERATORS = {"User", "Lab", "Project", "NamedModel", "Product", "Instrument", "Alarm"}
FOR_OPERATORS |= {"RawFile", "Sample", "Void", "Layout"}
NOTHING = 987654321


def declarations(app):
    try:
        return import_module(f"tests.calibweb.{app}.routes")
    except ModuleNotFoundError:
        pytest.fail(f"Declare the routes of {app} in tests/calibweb/{app}/routes.py.")


def existing(app, resolver=None, namespace=""):
    """The method and name of each route. What belongs to no app counts as that of accounts."""
    for pattern in (resolver or get_resolver()).url_patterns:
        if isinstance(pattern, URLResolver):
            source = getattr(pattern.urlconf_module, "__name__", "calibweb." + app).split(".")
            if (source[1] if source[1] in APPS else "accounts") == app:
                inner = f"{pattern.namespace}:" if pattern.namespace else ""
                yield from existing(app, pattern, namespace + inner)
        elif resolver or app == "jobs":
            view, name = pattern.callback, f"{namespace}{pattern.name}"
            methods = {"any"}
            if hasattr(view, "cls"):
                offered = {m for m in view.cls.http_method_names if hasattr(view.cls, m)}
                methods = set(getattr(view, "actions", offered)) - {"options", "head"}
            yield from ((method.upper(), name) for method in methods)


def mark_all_text(world):
    """Put markup in all that people typed, and a secret in all of it that is the project's."""
    for model in apps.get_models():
        # A part's name must stay the one in its product's file.
        if model in (Event, Part) or not model.__module__.startswith("calibweb."):
            continue
        rows, mark = model._default_manager.all(), MARKUP + SECRET
        if model in (User, Lab):
            mark = MARKUP
        elif hasattr(rows, "visible_to"):
            shared = [
                rows.visible_to(one).values("pk") for one in (world.outsider, world.colleague)
            ]
            rows = rows.exclude(pk__in=shared[0]).exclude(pk__in=shared[1])
            if model in SHARED_THROUGH:
                rows = rows.exclude(**{f"{SHARED_THROUGH[model]}__isnull": False})
        mark += "" if model.__name__ in FOR_OPERATORS else NOT_FOR_OPERATORS
        for field in model._meta.concrete_fields:
            if field.name in FREE_TEXT and field.get_internal_type() in ("CharField", "TextField"):
                marked = Concat(F(field.name), Value(mark), output_field=TextField())
                rows.update(**{field.name: marked})


@dataclass
class Answer:
    url: str
    status: int
    location: str
    is_page: bool
    text: str
    wrote: bool
    json: object

    @property
    def gist(self):
        """All that a stranger learns, without the ids they gave and the random CSRF tokens."""
        return self.status, re.sub(r"\w{64}|\d+", "", self.location + self.text)


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    cache.clear()


def plain(value, hidden=False):
    if hasattr(value, "_meta"):
        return NOTHING if hidden else value.pk
    if type(value) is list:
        return [plain(one, hidden) for one in value]
    if type(value) is tuple:
        return SimpleUploadedFile(*value)
    return value


def send(client, route, hidden=False):
    url = reverse(route.name, args=plain(list(route.args), hidden))
    data = {name: plain(value, hidden) for name, value in route.data.items()}
    has_files = "UploadedFile" in repr(data)
    options = {"format": "json" if route.is_api and not has_files else "multipart"}
    changes = Event.objects.exclude(action__endswith="failed")
    cookies = client.cookies.copy()
    with rolled_back():
        before = changes.count(), Job.objects.count()
        request = getattr(client, route.method.lower())
        response = request(url, data, **({} if route.method == "GET" else options))
        text = response.getvalue().decode(errors="replace")
        wrote = before != (changes.count(), Job.objects.count())
    client.cookies = type(client.cookies)({name: one.value for name, one in cookies.items()})
    is_page = "html" in response.get("Content-Type", "")
    parsed = json.loads(text) if text and response.get("Content-Type") == JSON else None
    location = response.get("Location", "")
    return Answer(url, response.status_code, location, is_page, text, wrote, parsed)


def faults_of(route, name, client):
    answer = send(client, route)
    if answer.is_page and MARKUP[:6] + "'" in answer.text:
        yield "markup is not escaped"
    if name == "operator":
        yield from operator_faults(route, answer, client)
    elif (
        name not in MEMBERS
        and SECRET in answer.text
        and not (route.objects and name in route.allowed)
    ):
        yield "the project's text leaks"
    if name in route.allowed:
        if route.is_api and name == max(route.allowed):
            yield from departures(route.method, answer.url, answer.status, answer.json)
        if answer.status != route.status if route.status else answer.status >= 400:
            yield f"should succeed, but got {answer.status} {answer.text[:200]!r}"
        elif route.method != "GET" and route.audited and not answer.wrote:
            yield f"left no audit event and no job (status {answer.status})"
        return
    if answer.wrote:
        yield "changed something"
    if name == "anonymous":
        if answer.status != 401 and not answer.location.startswith("/accounts/login/"):
            yield f"should be asked to sign in, but got {answer.status}"
    elif answer.status not in (400, 403, 404) and "errorlist" not in answer.text:
        yield f"should be refused, but got {answer.status}"
    elif is_hidden(route, name) and answer.gist != send(client, route, hidden=True).gist:
        yield f"can tell that it exists (status {answer.status})"


def operator_faults(route, answer, client):
    if NOT_FOR_OPERATORS in answer.text:
        yield "shows more than results"
    links = re.findall(r'<a [^>]*href="(/[^"#]*)', answer.text) if answer.is_page else []
    followed = vars(client).setdefault("followed", set())
    for link in sorted({*links} - followed) if answer.status == 200 else ():
        followed.add(link)
        with rolled_back():
            if (status := client.get(unescape(link), follow=True).status_code) >= 400:
                yield f"links to {link}, which gives {status}"


def is_hidden(route, name):
    return route.objects and (name == "outsider" or (name in STRANGERS and not knows_of(route)))


def knows_of(route):
    """Whether the route names something that everyone in the lab may see."""
    return any(type(one).__name__ in ("Lab", "LabMembership", "User") for one in route.objects)


def faults_with_foreign_ids(route, client):
    for name, foreign in route.foreign.items():
        answer = send(client, replace(route, data=route.data | {name: foreign}))
        missing = replace(route, data=route.data | {name: plain(foreign, hidden=True)})
        if answer.wrote or answer.gist != send(client, missing).gist:
            yield f"{route}: another project's id in “{name}” is not refused like a missing one"


def faults_with_moved_objects(route, client, elsewhere):
    """Each object in the body in turn is handed to a project that the user is not in."""
    for name, value in route.data.items() if len(route.objects) > 1 else ():
        one = value[-1] if type(value) is list and value else value
        row = one.dataset if isinstance(one, DataSetVersion) else one
        if getattr(row, "project_id", None) is None:
            continue
        with rolled_back():
            type(row).objects.filter(pk=row.pk).update(project=elsewhere)
            answer = send(client, route)
            nothing = [*value[:-1], NOTHING] if type(value) is list else NOTHING
            missing = replace(route, data=route.data | {name: nothing})
            if answer.wrote or answer.gist != send(client, missing).gist:
                yield f"{route}: a hidden object in “{name}” is not refused like a missing one"


def token_client(user, project, scope):
    return APIClient(headers={"Authorization": f"Bearer {make_token(user, project, scope)}"})


@pytest.mark.parametrize("app", APPS)
def test_every_route_is_declared_and_admits_only_whom_it_should(world, app):
    if not (known := set(existing(app))):
        return
    routes = declarations(app).routes(world)
    declared = {(method, route.name) for route in routes for method in (route.method, "ANY")}
    faults = [f"{method} {name} is not declared" for method, name in sorted(known - declared)]
    mark_all_text(world)
    for name in sorted(PUBLIC):
        with rolled_back():
            client = APIClient()
            if name == "removed":
                world.analyst.memberships.all().delete()
            if name != "anonymous":
                client.force_login(world.analyst if name == "removed" else getattr(world, name))
            for route in routes:
                faults += [f"{route} as {name}: {one}" for one in faults_of(route, name, client)]
                if name in route.allowed:
                    faults += faults_with_foreign_ids(route, client)
                if name == "owner" and name in route.allowed:
                    faults += faults_with_moved_objects(route, client, world.other_project)
    faults += token_faults(world, [route for route in routes if route.is_api])
    assert not faults, "\n".join(faults)


def token_faults(world, routes):
    """The owner's tokens: one for another of their projects, and one that may only predict."""
    elsewhere = Project.objects.create(lab=world.lab, name="Elsewhere")
    elsewhere.memberships.create(user=world.owner, role=Role.OWNER)
    astray = token_client(world.owner, elsewhere, Scope.WRITE)
    narrow = token_client(world.owner, world.project, Scope.PREDICT)
    for route in routes:
        answer = send(astray, route)
        is_private = route.objects and not route.allowed >= STRANGERS and not knows_of(route)
        if answer.wrote or SECRET in answer.text or (is_private and answer.status < 400):
            yield f"{route}: a token for another project got through ({answer.status})"
        beyond_scope = route.who and Scope.PREDICT not in getattr(route.who, "scopes", ())
        if beyond_scope and route.method != "GET" and send(narrow, route).wrote:
            yield f"{route}: a token wrote beyond its scope"


@pytest.mark.parametrize("app", APPS)
def test_query_counts_do_not_grow_with_rows(world, app, signed_in):
    if not set(existing(app)):
        return
    module = declarations(app)
    routes = [route for route in module.routes(world) if route.method == "GET"]
    clients = {name: signed_in(getattr(world, name)) for name in MEMBERS}

    def counts():
        module.grow(world)
        for route in routes:
            if names := sorted(route.allowed & MEMBERS, key=lambda name: (name != "owner", name)):
                with CaptureQueriesContext(connection) as queries:
                    send(clients[names[0]], route)
                yield str(route), len(queries)

    first, second = list(counts()), list(counts())
    assert [
        (*one, later) for one, (_, later) in zip(first, second, strict=True) if later > one[1]
    ] == []
