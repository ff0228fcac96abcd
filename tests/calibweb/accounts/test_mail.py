import zipfile
from datetime import timedelta

import pytest
from django.core import serializers
from django.test import Client
from django.utils import timezone

from calibweb.accounts import services
from calibweb.accounts.models import Mail, User
from calibweb.audit.models import Event
from calibweb.jobs import outbox
from calibweb.projects.models import Invitation
from calibweb.projects.notifications import notify
from calibweb.projects.services import invitations
from tests.servers import Installation, Visitor, idle, until

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*found in sys.modules", "ignore:Session.login_data"
)

UNKNOWN, BUSY = "550 No such mailbox", "451 Try later"


def retry_now():
    Mail.objects.update(due_at=timezone.now())
    outbox.send_due()


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl"])
def test_a_refused_address_stops_no_other_and_is_shown_to_whom_it_concerns(
    mail_server, scheme, project, analyst, owner, reviewer, outsider, signed_in
):
    User.objects.filter(pk=outsider.pk).update(is_administrator=True)
    server = mail_server(scheme)
    server.refusals[analyst.email] = UNKNOWN
    notify([analyst, owner, reviewer], project, "Fat is drifting", "/alarm/")
    assert not server.messages
    outbox.send_due()
    retry_now()
    assert server.addresses == [owner.email, reviewer.email]
    assert all(message.is_encrypted for message in server.messages)

    for person, is_told in [(analyst, True), (outsider, True), (owner, False)]:
        client = signed_in(person)
        assert ("1 e-mail could not be sent" in client.get("/").text) == is_told
        for answer in (client.get("/accounts/mail/"), client.get("/api/v1/undelivered-mail/")):
            assert (UNKNOWN in answer.text) == is_told
            assert ("Fat is drifting" in answer.text) == (person == analyst)
    assert UNKNOWN in Event.objects.get(action="mail.failed").reason

    User.objects.filter(pk=analyst.pk).update(email="right@example.org")
    for _ in range(2):
        signed_in(analyst).post(f"/accounts/mail/{Mail.objects.earliest('pk').pk}/send-again/")
    outbox.send_due()
    assert server.addresses[2:] == ["right@example.org"]
    assert "could not be sent" not in signed_in(analyst).get("/").text


def test_a_busy_server_is_tried_again_later_and_not_for_ever(mail_server, project, analyst, owner):
    server = mail_server()
    server.refusals = {analyst.email: BUSY, owner.email: BUSY}
    notify([analyst, owner], project, "Look", "/")
    outbox.send_due()
    outbox.send_due()
    assert [*Mail.objects.values_list("state", "attempts")] == [("waiting", 1)] * 2
    del server.refusals[owner.email]
    for _ in range(12):
        retry_now()
    assert server.addresses == [owner.email]
    assert (analyst.mail.get().state, analyst.mail.get().attempts) == ("failed", 10)


def test_a_certificate_that_the_system_does_not_trust_gets_nothing(
    mail_server, project, analyst, monkeypatch
):
    server = mail_server()
    monkeypatch.delenv("SSL_CERT_FILE")
    notify([analyst], project, "Look", "/")
    outbox.send_due()
    assert not server.messages
    assert "certificate verify failed" in Mail.objects.get().error


def test_a_refused_invitation_gives_its_sender_the_link_once(
    mail_server, project, owner, administrator, signed_in
):
    server, client = mail_server(), signed_in(owner)
    server.refusals["ada@example.org"] = UNKNOWN
    form = {"email": "ada@example.org", "role": "viewer"}
    page = client.post(f"/projects/{project.pk}/invite/", form, follow=True).text
    assert "Waiting to be sent" in page
    assert "on its way" not in page
    route = f"/api/v1/invitations/{Invitation.objects.get().pk}/"
    assert client.post(f"{route}link/").status_code == 400
    outbox.send_due()
    page = client.get(f"/projects/{project.pk}/settings/").text
    assert all(words in page for words in ("Not sent", UNKNOWN, "Get the link"))
    assert client.get(route).data["mail_state"] == "failed"
    assert signed_in(administrator).post(f"{route}link/").status_code == 403
    link = client.post(f"{route}link/").data["link"]
    assert client.post(f"{route}link/").status_code == 400
    assert Client().get(link).status_code == 200
    assert not Mail.objects.visible_to(owner)


def test_a_link_that_the_server_quotes_in_its_refusal_is_kept_nowhere(mail_server, analyst, caplog):
    server = mail_server()
    server.quotes_and_refuses = True
    services.mail_reset_links(analyst.email)
    outbox.send_due()
    kept = serializers.serialize("json", [*Mail.objects.all(), *Event.objects.all()])
    assert "554" in kept
    assert server.messages[0].link.split("/")[-2] not in kept + caplog.text


def test_mail_that_has_lost_its_reason_is_not_sent(
    mail_server, project, owner, analyst, reviewer, signed_in
):
    server = mail_server()
    User.objects.filter(pk=owner.pk).update(is_administrator=True)
    invitations.withdraw(owner, invitations.invite(owner, project, "a@example.org", "viewer")[0])
    notify([analyst], project, "Look", "/")
    services.administer(owner, analyst, {"is_active": False}, "Left")
    services.mail_reset_links(reviewer.email)
    services.set_password(reviewer, "remembered it after all")
    outbox.send_due()
    assert (Mail.objects.count(), server.messages) == (3, [])
    Mail.objects.update(created_at=timezone.now() - timedelta(days=8))
    outbox.send_due()
    assert not Mail.objects.exists()


def test_a_real_server_sends_mail_and_no_link_reaches_its_log_or_backup(
    mail_server, empty_database
):
    server = mail_server("smtp+ssl")
    server.refusals["wrong@example.org"] = UNKNOWN
    with idle(Installation(EMAIL_URL=server.url, CALIBWEB_LOG_LEVEL="info")) as site:
        site.holding(empty_database).start()
        visitor = Visitor(site.url)
        setup = site.log.read_text().split("first account at ")[1].split()[0]
        password = dict.fromkeys(["new_password", "repeated"], site.password)
        names = dict.fromkeys(["username", "full_name", "lab_name", "project_name"], "ada")
        visitor.get(setup.removeprefix(site.url))
        visitor.post(
            setup.removeprefix(site.url), data={"email": "ada@example.org", **names, **password}
        )
        for address in ("wrong@example.org", "bea@example.org"):
            visitor.api("invitations/", {"project": 1, "email": address, "role": "viewer"})
        visitor.post("/accounts/password/reset/", data={"email": "ada@example.org"})
        until(lambda: len(server.messages) == 2)
        assert server.addresses == ["bea@example.org", "ada@example.org"]
        (failed,) = visitor.api("undelivered-mail/")["results"]
        assert (failed["address"], failed["state"]) == ("wrong@example.org", "failed")

        assert site.run("backup", "backup.zip").returncode == 0
        with zipfile.ZipFile(site.folder / "backup.zip") as archive:
            kept = b"".join(map(archive.read, archive.namelist())) + site.log.read_bytes()
        assert b"bea@example.org" in kept
        for message, words in zip(server.messages, ["User name", "New password"], strict=True):
            assert message.link.split("/")[-2].encode() not in kept
            assert words in Visitor(site.url).get(message.link.removeprefix(site.url)).text
