"""Real receivers of alerts on loopback: an SMTP server, an HTTP server and Alertmanager. Each is a context manager."""

import email
import email.policy
import json
import shutil
import ssl
import subprocess
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.lab.prometheus import free_port
from tests.lab.waiting import until


def certificate(folder):
    """For 127.0.0.1: the file to trust, and a server's context."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=lab "
        "-addext subjectAltName=IP:127.0.0.1 -keyout lab.key -out lab.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "lab.pem", folder / "lab.key")
    return str(folder / "lab.pem"), context


class MailServer:
    """aiosmtpd. `messages` holds what it took, each with its envelope's `recipients`. It knows no nobody@."""

    def __init__(self, starttls=None, implicit=None, login=None, host="127.0.0.1"):
        self.messages, self._host, self._port = [], host, free_port()
        self.address = f"{host}:{self._port}"
        self._options = {"tls_context": starttls, "require_starttls": bool(starttls), "ssl_context": implicit}
        if login:

            def check(server, session, envelope, mechanism, given):
                return AuthResult(success=(given.login.decode(), given.password.decode()) == login, handled=False)

            self._options |= {"authenticator": check, "auth_required": True, "auth_require_tls": not implicit}

    def __enter__(self):
        self._controller = Controller(self, self._host, self._port, server_hostname="lab", **self._options)
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content.replace(b"\r\n", b"\n"), policy=email.policy.default)
        message.recipients = envelope.rcpt_tos
        self.messages.append(message)
        return "250 OK"


class WebhookServer:
    """`posts` holds (path, headers, JSON). It answers with `status`, once `answering` is set."""

    def __init__(self, tls=None):
        self.posts, self.status, self.answering = [], 200, threading.Event()
        self.answering.set()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                outer.posts.append((self.path, self.headers, body))
                outer.answering.wait()
                self.send_response(outer.status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(f"this is {self.path}".encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()


class LocalAlertmanager:
    """It skips the test where Alertmanager is not installed. Each start is with no alerts, as after a restart."""

    def __init__(self, folder):
        self._program = shutil.which("prometheus-alertmanager") or shutil.which("alertmanager")
        if not self._program:
            pytest.skip("Alertmanager is not installed")
        self._folder, self._address = folder, f"127.0.0.1:{free_port()}"
        self.url = f"http://{self._address}"
        config = {"route": {"receiver": "nobody"}, "receivers": [{"name": "nobody"}]}
        (folder / "alertmanager.yml").write_text(json.dumps(config))

    def __enter__(self):
        flags = ["--config.file=alertmanager.yml", "--storage.path=alertmanager", "--cluster.listen-address="]
        with open(self._folder / "alertmanager.log", "ab") as log:
            command = [self._program, *flags, f"--web.listen-address={self._address}"]
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        try:
            until(self._ready, every=0.05)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def firing(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.url}/api/v2/alerts", timeout=20) as reply:
            return json.load(reply)

    def _ready(self):
        if self._process.poll() is not None:
            raise RuntimeError((self._folder / "alertmanager.log").read_text()[-2000:])
        try:
            return self.firing() is not None
        except OSError:
            return False
