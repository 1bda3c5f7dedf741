"""Real receivers of alerts on loopback: an SMTP server, an HTTP server and Alertmanager. Each is a context manager."""

import asyncio
import email
import email.policy
import json
import shutil
import socket
import ssl
import subprocess
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler

import pytest
from aiosmtpd.smtp import SMTP, AuthResult

from tests.support.loopback import WebServer, reserved_port
from tests.support.waiting import until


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


def _bound_socket(cluster):
    """On a free port of 127.0.0.1. A socket stays in the network where it was made, so the cluster makes its own."""
    if cluster is None:
        bound = socket.socket()
    else:
        script = "from socket import *; s = socket(); send_fds(socket(fileno=0), [b'.'], [s.fileno()])"
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = cluster.command(["python3", "-c", script])
            subprocess.run(command, stdin=theirs, env=cluster.environment, check=True, timeout=120)
            bound = socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])
    bound.bind(("127.0.0.1", 0))
    return bound


class MailServer:
    """aiosmtpd. `messages` holds what it took, each with its envelope's `recipients`. It knows no nobody@.
    It tells the addresses in `busy` to try later.

    Until it is entered, `address` refuses connections. With a `cluster`, it is an address of that cluster's hosts."""

    def __init__(self, starttls=None, implicit=None, login=None, cluster=None):
        self.messages, self._socket, self._implicit = [], _bound_socket(cluster), implicit
        self.busy = set()
        self.address = f"127.0.0.1:{self._socket.getsockname()[1]}"
        self._options = {"hostname": "lab", "tls_context": starttls, "require_starttls": bool(starttls)}
        if login:

            def check(server, session, envelope, mechanism, given):
                return AuthResult(success=(given.login.decode(), given.password.decode()) == login, handled=False)

            self._options |= {"authenticator": check, "auth_required": True, "auth_require_tls": not implicit}

    def __enter__(self):
        self._socket.listen()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(),), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()

    async def _serve(self):
        loop = asyncio.get_running_loop()
        server = await loop.create_server(lambda: SMTP(self, **self._options), sock=self._socket, ssl=self._implicit)
        while not self._stop.is_set():
            await asyncio.sleep(0.02)
        server.close()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 no such user"
        if address in self.busy:
            return "450 try later"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content.replace(b"\r\n", b"\n"), policy=email.policy.default)
        message.recipients, message.greeting = envelope.rcpt_tos, session.host_name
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

        self._server = WebServer(Handler, tls)
        self.url = self._server.url

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.close()


class LocalAlertmanager:
    """It skips the test where Alertmanager is not installed. Each start is with no alerts, as after a restart."""

    def __init__(self, folder):
        self._program = shutil.which("prometheus-alertmanager") or shutil.which("alertmanager")
        if not self._program:
            pytest.skip("Alertmanager is not installed")
        self._folder, self._address = folder, f"127.0.0.1:{reserved_port()}"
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
