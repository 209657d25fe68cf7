"""Schedules, monitors and alerts, with a real mail server."""

import email
import email.policy
import socket
import ssl
from datetime import UTC, datetime

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

import weirline

HOST = "production_target: dev\nalerts: {channels: {own: {type: host}}}"


def test_the_example_is_operated(bank):
    now = datetime(2026, 1, 12, 6, tzinfo=UTC)
    with weirline.Project(bank, now=now) as project:
        assert project.build(due=True).success
        assert project.build(due=True).results == []
        assert "first build" in [
            it.plan_reason for it in project.history(select="daily_payments").results
        ]
        assert {point.metric for point in project.monitor().points} >= {"volume", "total"}
        assert project.profile(select="account_balances")[0].rows == 8
        assert project.digest(now=now.replace(hour=7)).landings[0].status == "on_time"
        assert "card_spending" in [it.name for it in project.advise() if it.kind == "unread"]
        assert project.prune() == []


def test_a_channel_of_the_host_is_asked_again_after_it_raises(folder):
    (folder / "weirline.yml").write_text(HOST)
    heard = []

    def send(alert):
        heard.append(alert)
        if len(heard) == 1:
            raise OSError("the pager is off")

    with weirline.Project(folder, channels={"own": send}) as project:
        project.record(job="loader", status="error")
        assert project.alert().sent == 1
    assert [(it.summary, it.occurred_at.tzinfo) for it in heard] == [("loader failed", UTC)] * 2


class Mailbox:
    """Says "later" to the first mail, as a server that greylists does."""

    def __init__(self):
        self.attempts, self.mails = 0, []

    async def handle_DATA(self, _server, _session, envelope):
        self.attempts += 1
        if self.attempts == 1:
            return "451 try again later"
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.mails.append((envelope.rcpt_tos, mail))
        return "250 OK"


@pytest.fixture
def mailbox(folder):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    channel = f"""{{type: email, host: 127.0.0.1, port: {port}, user: bot,
        password: "{{{{ env_var('MAIL_PASSWORD') }}}}",
        from: bot@example.com, to: team@example.com}}"""
    (folder / "weirline.yml").write_text(HOST.replace("{type: host}", channel))
    box = Mailbox()
    server = Controller(
        box,
        hostname="127.0.0.1",
        port=port,
        tls_context=context,
        require_starttls=True,
        auth_required=True,
        authenticator=lambda *given: AuthResult(
            success=given[-1].password == b"hunter22", handled=False
        ),
    )
    server.start()
    yield box
    server.stop()


def open_with(folder, password):
    env = {"MAIL_PASSWORD": password, "REQUESTS_CA_BUNDLE": str(folder / "ca.pem")}
    return weirline.Project(folder, env=env)


def test_mail_is_sent_over_tls_and_a_name_stays_out_of_its_headers(folder, mailbox):
    name = "lädt\r\nBcc: spy@example.com"
    with open_with(folder, "guessed!") as project:
        project.record(job=name, status="error", message="<b>no</b>\r\n.\r\nmore")
        [left] = project.alert().undelivered
        assert "535" in left.error and "guessed!" not in left.error
    with open_with(folder, "hunter22") as project:
        project.record(job=name)
    (to, opened), (_, resolved) = mailbox.mails
    assert (to, opened["Bcc"], opened.get_content_type()) == (
        ["team@example.com"],
        None,
        "text/plain",
    )
    assert opened["Subject"].endswith("lädt  Bcc: spy@example.com failed")
    assert "more" in opened.get_content()
    assert resolved["References"] == opened["References"]
