"""Every writing route is sent twice, from a stale page, and so that it is refused."""

from contextlib import contextmanager
from unittest.mock import patch

import pytest
from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import connection
from django.urls import resolve, reverse
from rest_framework.test import APIClient

from calibweb.audit.models import Event
from calibweb.submissions import drafts
from calibweb.urls import APPS
from tests.calibweb.submissions.forms import Forms
from tests.calibweb.test_every_route import FREE_TEXT, declarations, existing, plain, rolled_back
from tests.calibweb.walk import MEMBERS

TYPED = "typed with care"
ALLAUTH = ("account_", "mfa_")
WRITING_APPS = [app for app in APPS if app != "audit"]


def writes_of(routes):
    return [one for one in routes if one.method != "GET" and (one.status or 0) < 400]


@contextmanager
def sender_of(route, world):
    """A client of someone who may use the route. All that it does is rolled back."""
    name = min(route.allowed, key=lambda one: (one != "owner", one not in MEMBERS, one))
    with rolled_back():
        client = APIClient()
        client.force_login(getattr(world, name))
        yield client


def url_of(route):
    return reverse(route.name, args=plain(list(route.args)))


def send(client, route, data, page="a"):
    data = {name: plain(value) for name, value in data.items()}
    options = {"format": "multipart"}
    if not route.is_api:
        data["csrfmiddlewaretoken"] = page * 64
    else:
        options["headers"] = {"Idempotency-Key": page}
        options["format"] = "multipart" if "UploadedFile" in repr(data) else "json"
    return getattr(client, route.method.lower())(url_of(route), data, **options)


def page_after(client, response):
    return client.get(response["Location"], follow=True) if "Location" in response else response


def row_counts():
    ours = [one for one in apps.get_models() if one.__module__.startswith("calibweb.")]
    counts = ", ".join(f"(SELECT COUNT(*) FROM {one._meta.db_table})" for one in ours)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {counts}")
        return dict(zip((one.__name__ for one in ours), cursor.fetchone(), strict=True))


def twice_faults(routes, world):
    before = row_counts()
    for route in writes_of(routes):
        with sender_of(route, world) as client:
            last = last_event()
            first, counts = send(client, route, route.data), row_counts()
            second = send(client, route, route.data)
            if route.audited and not events_after(last).exists() and counts["Job"] == before["Job"]:
                yield f"{route}: left no audit event and no job (status {first.status_code})"
            elif grown := [name for name, count in row_counts().items() if count != counts[name]]:
                yield f"{route}: a repeat changed {grown}"
            elif second.status_code >= 400 or first.get("Location") != second.get("Location"):
                yield f"{route}: a repeat does not lead to the first one's result"


def reading_faults(app, routes, world):
    """Each GET must answer. A view declared only for GET would let its form escape these walks."""
    names = {name for _, name in existing(app)} - {
        one.name for one in routes if one.method == "POST"
    }
    for route in (one for one in routes if one.method == "GET"):
        with sender_of(route, world) as client:
            query = {name: plain(value) for name, value in route.data.items()}
            answer = client.get(url_of(route), query)
            if answer.status_code >= 400 and answer.status_code != route.status:
                yield f"{route}: should succeed, but got {answer.status_code}"
            for path, _ in forms_in(answer):
                if (name := resolve(path).view_name) in names and not name.startswith(ALLAUTH):
                    yield f"POST {name} has a form, and is not declared"


def forms_in(answer):
    content = answer.getvalue()  # of a download too, which may query as it streams
    is_page = "html" in answer.get("Content-Type", "")
    return Forms(answer.wsgi_request.path, content.decode()).found if is_page else []


def with_typing(values):
    return values | {name: f"{values[name]} {TYPED}".strip() for name in FREE_TEXT & set(values)}


def events_after(last):
    return Event.objects.filter(pk__gt=last).exclude(action__endswith="failed")


def last_event():
    return Event.objects.order_by("pk").values_list("pk", flat=True).last() or 0


def rehearse(client, route):
    """Whether the route changes what exists, and the page that it leads to."""
    with rolled_back():
        last = last_event()
        response = send(client, route, route.data)
        edits = events_after(last).exclude(before_json__in=["", '{"role": null}']).exists()
        return edits, response.get("Location", "/")


def form_of(client, route, next_page, routes):
    """The route's form, as its own page shows it, or the one it leads to, or a declared one."""
    declared = [url_of(one) for one in routes if one.method == "GET" and not one.is_api]
    for url in (url_of(route), next_page, *declared):
        forms = forms_in(client.get(url))
        if matching := [values for path, values in forms if path == url_of(route)]:
            return max(matching, key=lambda values: len(values.keys() & route.data.keys()))
    return None


def stale_faults(routes, world):
    """Two pages are open. One saves the route's change, and then the older one is sent."""
    for route in (one for one in writes_of(routes) if not one.is_api):
        with sender_of(route, world) as client:
            edits, next_page = rehearse(client, route)
            if not edits:
                continue
            if (shown := form_of(client, route, next_page, routes)) is None:
                yield f"{route}: no declared page has its form"
                continue
            page_after(client, send(client, route, route.data))
            secrets = {name: one for name, one in route.data.items() if drafts.SECRET.search(name)}
            older, last = with_typing(shown | secrets), last_event()
            page = page_after(client, send(client, route, older, page="b"))
            if events_after(last).exists():
                yield f"{route}: an older page overwrote a newer change"
            elif TYPED in str(older) and TYPED not in page.text:
                yield f"{route}: a stale form lost its text"
            elif TYPED in str(older) and not any(
                mark in page.text for mark in ("notice error", "notice bad")
            ):
                yield f"{route}: a stale form was refused without a word"


def refusal_faults(routes, world):
    """Each write is refused at its last step."""
    refuse = {"side_effect": ValidationError("Refused for the test.")}
    for route in writes_of(routes):
        if route.is_api or not route.audited or not FREE_TEXT & set(route.data):
            continue
        with (
            sender_of(route, world) as client,
            patch("calibweb.audit.services.mark_acted", **refuse),
            patch("calibweb.jobs.services.mark_acted", **refuse),
        ):
            page = page_after(client, send(client, route, with_typing(route.data))).text
            if TYPED not in page or "Refused for the test." not in page:
                yield f"{route}: a refusal lost the text or the cause"
            if any(not drafts.SECRET.search(name) for name in Forms("/", page).passwords):
                yield f"{route}: a password could be kept in a draft"


@pytest.mark.parametrize("app", WRITING_APPS)
def test_every_route_answers_and_a_repeated_request_has_no_second_effect(world, app):
    routes = declarations(app).routes(world)
    assert not "\n".join([*reading_faults(app, routes, world), *twice_faults(routes, world)])


@pytest.mark.sqlite_only
@pytest.mark.parametrize("app", WRITING_APPS)
def test_a_stale_or_refused_form_overwrites_nothing_and_keeps_its_text(world, app):
    routes = declarations(app).routes(world)
    assert not "\n".join([*stale_faults(routes, world), *refusal_faults(routes, world)])


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("part", "walk", "fault"),
    [
        ("keys.of_form", twice_faults, "POST projects:new: a repeat changed"),
        ("keys.of_api_request", twice_faults, "POST api:token-list: a repeat changed"),
        ("stale.check", stale_faults, "POST projects:settings: an older page overwrote"),
        ("drafts.keep", stale_faults, "POST projects:change_member: a stale form lost"),
        ("drafts.keep", refusal_faults, "POST projects:lab: a refusal lost"),
    ],
)
def test_the_walks_notice_a_missing_part(world, part, walk, fault):
    routes = declarations("projects").routes(world)
    with patch(f"calibweb.submissions.{part}", return_value=None):
        assert any(one.startswith(fault) for one in walk(routes, world))
