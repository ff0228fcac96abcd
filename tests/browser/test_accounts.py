import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_first_start import PASSWORD, create_account
from tests.servers import Installation, until

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*found in sys.modules", "ignore:Session.login_data"
)


@pytest.fixture
def mailbox(mail_server):
    return mail_server("smtp+tls")


@pytest.fixture
def live(mailbox, empty_database):
    """A new installation with a mail server, in place of the shared demo."""
    with Installation(EMAIL_URL=mailbox.url).holding(empty_database) as site:
        yield site


def test_from_a_refused_invitation_to_a_confirmed_reset(live, mailbox, open_page):
    mailbox.refusals["bob@example.org"] = "550 No such mailbox"
    ada = open_page(None)
    ada.goto(re.search(r"http\S+/setup/\S+", live.log.read_text())[0])
    create_account(ada, "Ada", "Create the account")
    ada.get_by_role("link", name="Settings").click()
    ada.wait_for_load_state()
    ada.get_by_role("button", name="Invite").click()
    ada.get_by_label("E-mail address").fill("bob@example.org")
    ada.get_by_role("button", name="Send the invitation").click()
    expect(ada.get_by_text("550 No such mailbox")).to_be_visible()
    ada.get_by_role("button", name="Get the link").click()

    bob = open_page(None)
    bob.goto(ada.get_by_label("Invitation link").input_value())
    create_account(bob, "Bob", "Create my account")
    bob.wait_for_url("**/projects/*/")
    mailbox.refusals.clear()
    bob = open_page(None)
    bob.goto("/accounts/password/reset/")
    bob.get_by_label("E-mail address").fill("bob@example.org")
    bob.get_by_role("button", name="Send me a link").click()
    bob.goto(until(lambda: mailbox.messages)[0].link)
    bob.get_by_label("New password").fill(live.password)
    bob.get_by_label("The same again").fill(live.password)
    bob.get_by_label("The same again").press("Enter")
    expect(bob.get_by_text("Your password is set")).to_be_visible()
    bob = open_page("bob")
    expect(bob.get_by_text("You cannot sign yet.")).to_be_visible()

    ada.goto("/")
    ada.locator(".notice").get_by_role("link", name="People").click()
    ada.wait_for_load_state()
    ada.get_by_role("button", name="Confirm the reset of bob").click()
    ada.get_by_label("How you checked").fill("Asked him at his bench")
    ada.get_by_label("Your password").fill(PASSWORD)
    ada.get_by_role("button", name="Confirm the reset", exact=True).click()
    expect(ada.get_by_text("They can sign again.")).to_be_visible()
    bob.reload()
    expect(bob.get_by_text("You cannot sign yet.")).to_be_hidden()
