import re
import time
from datetime import timedelta

import pytest
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.core.cache import caches
from django.core.exceptions import PermissionDenied, ValidationError
from django.test import Client
from django.utils import timezone

from calibweb.accounts import identity, services
from calibweb.accounts.models import User
from calibweb.audit.models import Event
from calibweb.jobs import outbox
from calibweb.projects.models import Project, Token
from tests.fixtures.people import PASSWORD

NEW = dict.fromkeys(["new_password", "repeated"], "another long phrase")


def sign_in(client, username, password=PASSWORD):
    return client.post("/accounts/login/", {"login": username, "password": password})


def is_signed_in(client):
    return client.get("/api/v1/me/").status_code == 200


def sentences():
    return [event.sentence for event in Event.objects.reverse()]


def test_the_first_link_works_once_and_ends_in_a_project(db, client):
    path = services.setup_path()
    form = {"username": "ada", "full_name": "Ada", "lab_name": "Lab", "project_name": "Corn", **NEW}
    assert client.post("/accounts/setup/guess/", form).status_code == 404
    assert client.post(path, form).url == Project.objects.get(name="Corn").get_absolute_url()
    assert is_signed_in(client)
    assert User.objects.get().is_administrator
    assert services.setup_path() is None
    assert Client().post(path, form | {"username": "eve"}).status_code == 404
    assert Client().get("/accounts/signup/").status_code == 404


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"new_password": "short", "repeated": "short"}, "too short"),
        ({"new_password": "password123", "repeated": "password123"}, "too common"),
        ({"repeated": "something else"}, "differ"),
        ({"username": "The server"}, "valid username"),
        ({"username": "аda"}, "valid username"),  # the first letter is Cyrillic
    ],
)
def test_a_refused_first_account_leaves_nothing(db, client, given, message):
    form = {"username": "ada", "full_name": "Ada", "lab_name": "Lab", "project_name": "Corn", **NEW}
    assert message in client.post(services.setup_path(), form | given).text
    assert not User.objects.exists()
    assert not Event.objects.exists()


def test_a_name_is_never_given_out_again(analyst):
    with pytest.raises(PermissionDenied):
        analyst.delete()
    with pytest.raises(ValidationError, match="taken"):
        services.create_account("ANALYST", "Someone Else", "", PASSWORD)


def test_sign_ins_and_failures_are_audited_without_what_was_typed(client, analyst):
    sign_in(client, "my secret password", "oops")
    sign_in(client, "analyst", "wrong")
    sign_in(client, "Analyst")
    client.post("/accounts/logout/")
    assert sentences() == [
        "A visitor failed to sign in as an unknown user: wrong user name or password.",
        "A visitor failed to sign in as analyst: wrong user name or password.",
        "analyst signed in.",
        "analyst signed out.",
    ]


def test_five_failures_lock_that_account_alone(client, analyst, reviewer):
    for _ in range(5):
        sign_in(client, "analyst", "wrong")
    assert "Too many failed attempts" in sign_in(client, "analyst").text
    assert sentences()[-1].endswith("too many attempts.")
    assert sign_in(client, "reviewer").status_code == 302


def test_an_idle_session_ends_and_a_busy_one_does_not(client, analyst, monkeypatch):
    sign_in(client, "analyst")
    start = time.time()
    for minutes, expected in [(0, True), (29, True), (58, True), (89, False)]:
        monkeypatch.setattr(time, "time", lambda minutes=minutes: start + 60 * minutes)
        assert is_signed_in(client) == expected
    assert sentences()[-1] == "analyst was idle and signed out."
    fragment = client.get("/search/", headers={"HX-Current-URL": "http://testserver/labs/?a=1"})
    assert fragment["HX-Redirect"] == "/accounts/login/?next=/labs/%3Fa%3D1"


def test_a_page_that_polls_by_itself_keeps_nobody_signed_in(client, analyst, monkeypatch):
    sign_in(client, "analyst")
    assert is_signed_in(client)
    start = time.time()
    for minutes, status in [(20, 200), (40, 302)]:
        monkeypatch.setattr(time, "time", lambda minutes=minutes: start + 60 * minutes)
        assert client.get("/", headers={"X-Unattended": "true"}).status_code == status


def test_disabling_ends_sessions_tokens_and_sign_ins(analyst, owner, signed_in, api, client):
    User.objects.filter(pk=owner.pk).update(is_administrator=True)
    session, token = signed_in(analyst), api(analyst)
    with pytest.raises(ValidationError, match="reason"):
        services.administer(owner, analyst, {"is_active": False}, " ")
    with pytest.raises(ValidationError, match="your own"):
        services.administer(owner, owner, {"is_active": False}, "Leaving")
    services.administer(owner, analyst, {"is_active": False}, "Left the company")
    sign_in(client, "analyst")
    assert not any(map(is_signed_in, (session, token, client)))
    assert sentences()[-1].endswith("the account is disabled.")


def test_an_administrator_cannot_touch_anothers_credentials(analyst, owner, signed_in):
    User.objects.filter(pk=owner.pk).update(is_administrator=True)
    takeover = {"email": "owner@example.org", "password": "mine", "username": "x", "reason": "x"}
    signed_in(owner).patch(f"/api/v1/accounts/{analyst.pk}/", takeover, format="json")
    after = User.objects.get(pk=analyst.pk)
    assert (after.username, after.email) == (analyst.username, analyst.email)
    assert after.check_password(PASSWORD)


def test_changing_the_address_needs_the_password(analyst, signed_in):
    client, change = signed_in(analyst), {"email": "new@example.org"}
    assert "password" in client.patch("/api/v1/me/", change, format="json").data["fields"]
    answer = client.patch("/api/v1/me/", change | {"password": PASSWORD}, format="json")
    assert answer.data["email"] == "new@example.org"
    assert Event.objects.first().before == {"email": "analyst@example.org"}


def test_changing_the_password_needs_the_old_one_and_ends_other_sessions(analyst, signed_in):
    here, elsewhere = signed_in(analyst), signed_in(analyst)
    assert "is wrong" in here.post("/accounts/password/change/", {"password": "no", **NEW}).text
    here.post("/accounts/password/change/", {"password": PASSWORD, **NEW})
    assert (is_signed_in(here), is_signed_in(elsewhere)) == (True, False)


def follow_reset(link):
    client = Client()
    page = client.get(link, follow=True)
    return client.post(page.request["PATH_INFO"], NEW).status_code == 302


def test_a_reset_link_ends_with_time_and_with_the_next_sign_in(client, analyst):
    old, unused = (services.issue_reset_link("analyst", "Forgot it") for _ in range(2))
    first = analyst.reset_links.filter(pk=analyst.reset_links.earliest("pk").pk)
    first.update(created_at=timezone.now() - timedelta(minutes=121))
    assert not follow_reset(old)
    sign_in(client, "analyst")
    assert not follow_reset(unused)


def test_a_mailed_reset_link_works_once(client, analyst, settings, mailoutbox):
    settings.EMAIL_ENABLED = True
    answers = [
        client.post("/accounts/password/reset/", {"email": address})
        for address in ("Analyst@example.org", "nobody@example.org")
    ]
    outbox.send_due()
    assert answers[0].url == answers[1].url
    (mail,) = mailoutbox
    link = mail.body.split()[-1].removeprefix(settings.BASE_URL)
    assert [follow_reset(link), follow_reset(link)] == [True, False]
    assert sign_in(client, "analyst", NEW["repeated"]).status_code == 302


def test_without_mail_only_the_audited_command_gives_a_link(client, analyst, settings):
    page = client.post("/accounts/password/reset/", {"email": analyst.email})
    assert "calibweb reset-password" in page.text
    assert not Event.objects.exists()
    link = services.issue_reset_link("analyst", "Forgot it")
    event = Event.objects.get()
    assert (event.actor, event.reason) == ("The server", "Forgot it")
    assert follow_reset(link.removeprefix(settings.BASE_URL))


def test_a_second_factor_is_asked_for_until_the_server_removes_it(client, analyst):
    sign_in(client, "analyst")
    assert client.get("/accounts/2fa/activate/").url.startswith("/accounts/reauthenticate/")
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = re.search(r"<code>(\w+)</code>", client.get("/accounts/2fa/activate/").text)[1]
    code = format_hotp_value(hotp_value(secret, int(time.time()) // 30))
    codes = client.post("/accounts/2fa/activate/", {"code": code}, follow=True)
    recovery = re.search(r"<pre>(\d+)", codes.text)[1]
    assert "analyst set up their authenticator app." in sentences()

    phone = Client()
    assert sign_in(phone, "analyst").url == "/accounts/2fa/authenticate/"
    phone.post("/accounts/2fa/authenticate/", {"code": "wrong"})
    assert not is_signed_in(phone)
    assert sentences()[-1].endswith("wrong second factor.")
    phone.post("/accounts/2fa/authenticate/", {"code": recovery})
    assert is_signed_in(phone)

    services.issue_reset_link("analyst", "Lost the phone", remove_second_factor=True)
    assert sign_in(Client(), "analyst").url == "/"


def test_a_required_second_factor_comes_before_everything_else(client, api, analyst, settings):
    settings.REQUIRE_SECOND_FACTOR = True
    sign_in(client, "analyst")
    assert client.get("/api/v1/me/").status_code == 403
    assert api(analyst).get("/api/v1/projects/").status_code == 200
    client.get("/projects/")
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    page = client.get("/", follow=True).text
    assert page.count("requires a second factor") == 1
    secret = re.search(r"<code>(\w+)</code>", page)[1]
    code = format_hotp_value(hotp_value(secret, int(time.time()) // 30))
    client.post("/accounts/2fa/activate/", {"code": code})
    assert is_signed_in(client)


def test_machines_count_failures_together_and_alone_without_redis(
    client, analyst, settings, redis_server
):
    shared = {"BACKEND": "calibweb.accounts.cache.SharedCache", "LOCATION": redis_server.url}
    settings.CACHES = settings.CACHES | {"default": shared}
    for _ in range(5):
        sign_in(client, "analyst", "wrong")
        caches["local"].clear()  # as if each went to another machine
    assert "Too many" in sign_in(client, "analyst").text
    redis_server.stop()
    assert sign_in(client, "analyst").url == "/"


@pytest.fixture
def confirm(rf, reviewer, project):
    def confirm(username, password):
        request = rf.post("/")
        request.user, request.session = reviewer, {}
        return identity.confirm(request, username, password, subject=reviewer, deed="sign it")

    return confirm


def test_signing_takes_only_ones_own_name_and_password(confirm, analyst):
    assert confirm("reviewer", PASSWORD) == "password"
    for given in [("analyst", PASSWORD), ("reviewer", "wrong"), ("", PASSWORD), ("reviewer", "")]:
        with pytest.raises(ValidationError, match="wrong"):
            confirm(*given)
    assert sentences() == ["reviewer failed to sign it."] * 4


def test_signing_shares_the_limit_of_signing_in(confirm, client):
    for _ in range(5):
        with pytest.raises(ValidationError, match="wrong"):
            confirm("reviewer", "wrong")
    with pytest.raises(ValidationError, match="Too many"):
        confirm("reviewer", PASSWORD)
    assert "Too many" in sign_in(client, "reviewer").text


def test_a_token_cannot_sign_even_with_the_password(confirm, reviewer):
    reviewer.token = Token(name="Script")
    with pytest.raises(PermissionDenied, match="token"):
        confirm("reviewer", PASSWORD)
    assert Event.objects.get().action == "signature.failed"
