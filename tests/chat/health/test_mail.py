"""The weekly mail, against a real SMTP server."""

import datetime
import email
import email.policy
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller

from chat.health.mail import queue_weekly_mails, send_weekly_mail
from chat.models import HealthMail
from knowledge.actions.details import set_review_date
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import User
from tests.support.documents import PARKING, publish, run_jobs
from tests.support.processes import free_port


@pytest.fixture
def server(settings, owner):
    state = SimpleNamespace(received=[], reply="250 OK")

    async def take(server, session, envelope):
        if state.reply == "250 OK":
            state.received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return state.reply

    smtp = Controller(SimpleNamespace(handle_DATA=take), "127.0.0.1", free_port(), ready_timeout=60)
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", smtp.port
    settings.PUBLIC_URL, settings.DEFAULT_FROM_EMAIL = "https://ask.example.com", "ragsite@example.com"
    for name in ("olga", "admin"):
        User.objects.filter(username=name).update(email=f"{name}@example.com")
    set_review_date(OPERATOR, publish("parking.md", PARKING, "Offices"), datetime.date(2020, 1, 1))
    smtp.start()
    yield state
    smtp.stop()


def an_hour_passes():
    queue_weekly_mails()
    run_jobs()


def a_week_passes():
    HealthMail.objects.update(week=datetime.date(2020, 1, 6))
    an_hour_passes()


def test_an_owner_with_findings_gets_one_mail_a_week_until_they_turn_it_off(server, owner, client):
    queue_weekly_mails()
    an_hour_passes()
    an_hour_passes()
    [message] = server.received
    assert (message["To"], message["Subject"]) == ("olga@example.com", "Content health: 1 thing to look at")
    assert "https://ask.example.com/admin/health/?show=overdue" in message.get_content()
    assert "parking" not in message.get_content().casefold()

    client.force_login(owner)
    client.post("/admin/health/", {"action": "mail"})
    a_week_passes()
    assert len(server.received) == 1
    client.post("/admin/health/", {"action": "mail", "wanted": "true"})
    a_week_passes()
    assert len(server.received) == 2


def test_a_mail_that_fails_is_sent_later_and_none_without_a_server_or_a_verified_address(server, owner, settings):
    server.reply = "451 Try again later"
    with pytest.raises(OSError, match="Try again later"):
        send_weekly_mail(owner.pk)
    server.reply, settings.EMAIL_HOST = "250 OK", ""
    an_hour_passes()
    settings.EMAIL_HOST = "127.0.0.1"
    User.objects.update(has_verified_email=False)
    an_hour_passes()
    assert server.received == []
    User.objects.update(has_verified_email=True)
    an_hour_passes()
    assert len(server.received) == 1
