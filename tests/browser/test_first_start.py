import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.servers import Installation

PASSWORD = "a long enough phrase"


@pytest.fixture(scope="module")
def live(empty_database):
    """A new installation, in place of the shared demo."""
    with Installation().holding(empty_database) as site:
        yield site


def create_account(page, name, button):
    page.get_by_label("Full name").fill(f"<b>{name}</b>")
    page.get_by_label("User name").fill(name.lower())
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    page.get_by_role("button", name=button).click()


def test_from_the_first_link_to_a_colleague_who_reviews_the_trail(live, open_page):
    ada = open_page(None)
    ada.goto(re.search(r"http\S+/setup/\S+", live.log.read_text())[0])
    create_account(ada, "Ada", "Create the account")
    expect(ada.get_by_role("link", name="Import spectra")).to_be_visible()

    ada.get_by_role("link", name="Settings").click()
    ada.wait_for_load_state()
    ada.get_by_role("button", name="Invite").click()
    ada.get_by_label("E-mail address").fill("bob@example.org")
    ada.locator("dialog[open]").get_by_label("Role").select_option("reviewer")
    ada.get_by_role("button", name="Send the invitation").click()

    bob = open_page(None)
    bob.goto(ada.get_by_label("Invitation link").input_value())
    expect(bob.get_by_text("<b>Ada</b> invites you as reviewer.")).to_be_visible()
    create_account(bob, "Bob", "Create my account")
    bob.get_by_role("link", name="Audit", exact=True).click()
    expect(bob.get_by_text("bob joined the project “First project” as reviewer.")).to_be_visible()
    bob.get_by_role("button", name="Verify").click()
    expect(bob.get_by_text("Intact.")).to_be_visible()
    bob.wait_for_load_state()
    bob.get_by_role("button", name="Record a review").click()
    bob.get_by_role("button", name="Record", exact=True).click()
    expect(bob.get_by_text("Your review is recorded.")).to_be_visible()

    link = live.run("reset-password", "bob", "--reason", "Forgot it").stdout.split()[-1]
    bob.goto(urlsplit(link).path)
    expect(bob.get_by_label("New password")).to_be_visible()
    assert "found no problem" in live.run("verify").stdout
    live.python(
        "from calibweb.audit import triggers; triggers.remove(); "
        "Event.objects.filter(chain=1, sequence=2).delete(); triggers.install()"
    )
    failed = live.run("verify")
    assert failed.returncode == 1
    assert "event 2 was deleted" in failed.stderr
