"""Mail to a real SMTP server on loopback, and through a sendmail program."""

import socket

import pytest
from msgspec.structs import replace

from harbor_slurm.config.alerts import Mail
from harbor_slurm.delivery import mail, mail_probe
from harbor_slurm.util.errors import Unreachable
from tests.support.mail import MailServer, certificate

pytestmark = pytest.mark.real_peer
OPS = ["ops@example.org"]


@pytest.fixture
def smtp():
    with MailServer() as server:
        yield server


@pytest.mark.filterwarnings("ignore:Requiring AUTH", "ignore:Session.login_data")
@pytest.mark.parametrize("tls", ["starttls", "implicit"])
def test_mail_and_its_probe_with_tls_and_a_login(tmp_path, tls):
    ca_file, context = certificate(tmp_path)
    password = tmp_path / "password"
    password.write_text("right\n")
    password.chmod(0o600)
    with MailServer(**{tls: context}, login=("harbor", "right")) as server:
        settings = Mail(server.address, None, (), tls, ca_file, "harbor", str(password))
        refused = mail.send(settings, [*OPS, "nobody@example.org"], "Día", "plain é\n", "<p>" + "rich " * 400)
        assert mail_probe.refusals(settings, OPS, 30) == []
        with pytest.raises(Unreachable, match="certificate verify failed"):
            mail.send(replace(settings, ca_file=None), OPS, "s", "t")
        password.write_text("wrong")
        with pytest.raises(Unreachable, match="535"):
            mail.send(settings, OPS, "s", "t")
        with pytest.raises(Unreachable, match="535"):
            mail_probe.refusals(settings, OPS, 30)
    [message] = server.messages
    assert refused == [("nobody@example.org", 550, "no such user")] and message["Subject"] == "Día"
    assert [part.get_content()[:7] for part in message.iter_parts()] == ["plain é", "<p>rich"]


def test_mail_never_falls_back_to_plain_text_or_waits_for_ever(smtp):
    with pytest.raises(Unreachable, match="STARTTLS"):
        mail.send(Mail(smtp.address, tls="starttls"), OPS, "s", "t")
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(Unreachable, match=r"no answer|timed out"):
        mail.send(Mail(f"127.0.0.1:{mute.getsockname()[1]}"), OPS, "s", "t", timeout=0.1)
    assert smtp.messages == []


def test_mail_greets_and_signs_with_the_hosts_full_name(smtp, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "head")
    monkeypatch.setattr(socket, "getfqdn", lambda *_: "head.example.org")
    mail.send(Mail(smtp.address), OPS, "s", "t")
    assert (smtp.messages[0].greeting, smtp.messages[0]["From"]) == ("head.example.org", "harbor@head.example.org")


def test_mail_through_a_program(tmp_path):
    program = tmp_path / "sendmail"
    program.write_text(
        '#!/bin/sh\n{ echo "$@"; cat; } >"$0.received"\n[ "$5" != full ] || { echo no room; exit 75; }\n'
    )
    program.chmod(0o755)
    settings = Mail(sender="Harbor <h@example.org>", sendmail=str(program))
    mail.send(settings, OPS, "s", "text\n")
    received = (tmp_path / "sendmail.received").read_text()
    assert received.startswith("-i -f h@example.org -- ops@example.org\nFrom: Harbor <h@") and received.endswith(
        "\n\ntext\n"
    )
    with pytest.raises(Unreachable, match="status 75: no room"):
        mail.send(settings, ["full"], "s", "text")
