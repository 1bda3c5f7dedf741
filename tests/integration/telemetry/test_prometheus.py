"""The Prometheus client: against a real server, recorded replies, and servers that misbehave."""

import base64
import contextlib
import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from harbor_slurm.config.prometheus import PrometheusSettings
from harbor_slurm.telemetry import prometheus
from harbor_slurm.telemetry.prometheus import Prometheus
from harbor_slurm.telemetry.selectors import one_of, selector
from harbor_slurm.util.errors import NoAnswer
from tests.support.loopback import WebServer, reserved_port
from tests.support.prometheus import LocalPrometheus

START = 1_700_000_000
DAY = [(START + minute * 60.0, float(minute)) for minute in range(1441)]
AWKWARD = ['a"} or {x=~".*', "back\\slash", "new\nline", "a.c", "abc", "1+1 (é|😀)"]
NOTHING = b'{"status":"success","data":{"resultType":"matrix","result":[]}}'


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    with LocalPrometheus(tmp_path_factory.mktemp("prometheus")) as server:
        named = [({"__name__": "named", "who": name}, DAY[:1]) for name in AWKWARD]
        odd = [(START, "NaN"), (START + 1, 2), (START + 2, "+Inf")]
        server.backfill([({"__name__": "minutes"}, DAY), ({"__name__": "odd"}, odd), *named])
        yield server


@pytest.fixture
def stub():
    servers, over = [], threading.Event()

    def start(status=200, body=NOTHING, headers=(), trickle=False, tls=None):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                server.asked.append(self.headers)
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                with contextlib.suppress(OSError):
                    while trickle and not over.wait(0.02):
                        self.wfile.write(b" ")
                    self.wfile.write(body)

        server = WebServer(Handler, tls)
        server.asked = []
        servers.append(server)
        return server

    yield start
    over.set()
    for server in servers:
        server.close()


def fetch(url, wanted="minutes", since=START, until=START + 600, **settings):
    client = Prometheus(PrometheusSettings(url, **settings))
    return client.samples(wanted, since, until, client.deadline())


def test_a_long_window_gives_each_real_sample_once_and_no_other(real):
    assert fetch(real.url, until=START + 90_000)[0].points == DAY
    assert fetch(real.url, since=START + 86_401, until=START + 86_500) == []


def test_a_reply_that_is_too_large_is_asked_for_in_parts(real, monkeypatch):
    monkeypatch.setattr(prometheus, "MAX_REPLY_BYTES", 4000)
    assert fetch(real.url, until=START + 86_400)[0].points == DAY
    monkeypatch.setattr(prometheus, "MAX_REPLY_BYTES", 50)
    with pytest.raises(NoAnswer, match="a reply of more than"):
        fetch(real.url)


def test_values_that_are_no_numbers_are_left_out(real):
    assert fetch(real.url, "odd")[0].points == [(START + 1, 2)]


@pytest.mark.parametrize("name", AWKWARD)
def test_a_name_stays_text(real, name):
    assert [series.labels["who"] for series in fetch(real.url, selector(["named"], one_of("who", [name])))] == [name]


def test_a_bad_query_does_not_count_against_the_server(real):
    client = Prometheus(PrometheusSettings(real.url))
    with pytest.raises(NoAnswer, match="parse error"):
        client.samples("minutes{", START, START + 60, client.deadline())
    assert client.labels("minutes", START, START + 60, client.deadline()) == [{"__name__": "minutes"}]


def test_recorded_replies(samples, stub):
    def replay(name, status):
        url = stub(status, (samples / f"prometheus/api/{name}.json").read_bytes()).url
        return fetch(url, since=1798153500, until=1798154100)

    assert [value for _, value in replay("raw-samples", 200)[0].points] == [25, 26, 27, 28, 29]
    assert replay("empty", 200) == replay("nan", 200) == []
    with pytest.raises(NoAnswer, match=r"HTTP 422.*same labelset"):
        replay("execution-error", 422)


@pytest.mark.parametrize(
    ("behaviour", "reason"),
    [
        ({"status": 502, "body": b"<html>Bad gateway"}, r"not the query API's JSON \(HTTP 502\)"),
        ({"body": b'{"status":"success","data":{"result":[7]}}'}, "not the query API's JSON"),
        ({"body": b""}, "an empty reply"),
        ({"status": 401, "body": b"no"}, "refused Harbor's credentials"),
        ({"status": 503, "body": b'{"status":"error","error":"bu\\u001bsy"}'}, "busy"),
        ({"trickle": True}, "did not answer within 1 s"),
    ],
)
def test_a_failing_server_gives_a_reason_and_is_left_alone_for_a_while(stub, behaviour, reason):
    server, now = stub(**behaviour), [0.0]
    client = Prometheus(PrometheusSettings(server.url, timeout=1), clock=lambda: now[0])
    for now[0], asked in ((0, 1), (1, 1), (prometheus.BACK_OFF_SECONDS + 1, 2)):
        with pytest.raises(NoAnswer, match=reason):
            client.samples("minutes", START, START + 60, client.deadline())
        assert len(server.asked) == asked


def test_a_server_that_is_down():
    with pytest.raises(NoAnswer, match="cannot be reached: Connection refused"):
        fetch(f"http://127.0.0.1:{reserved_port()}")


def test_neither_a_redirect_nor_a_proxy_is_followed(stub, monkeypatch):
    elsewhere = stub()
    monkeypatch.setenv("http_proxy", elsewhere.url)
    monkeypatch.delenv("no_proxy", raising=False)
    with pytest.raises(NoAnswer, match="redirects elsewhere"):
        fetch(stub(307, headers=[("Location", elsewhere.url)]).url)
    assert elsewhere.asked == []


def test_secrets_come_from_files(stub, tmp_path):
    server, secret = stub(), tmp_path / "secret"
    with pytest.raises(NoAnswer, match="cannot be read"):
        fetch(server.url, token_file=str(secret))
    secret.write_text("sesame\n")
    secret.chmod(0o600)
    fetch(server.url, token_file=str(secret))
    fetch(server.url, user="ana", password_file=str(secret))
    sent = [headers["Authorization"] for headers in server.asked]
    assert sent == ["Bearer sesame", "Basic " + base64.b64encode(b"ana:sesame").decode()]


@pytest.mark.skipif(not shutil.which("openssl"), reason="making a certificate needs openssl")
def test_https_trusts_only_the_given_authority(stub, tmp_path):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test"
    )
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    url = stub(tls=tls).url
    assert fetch(url, ca_file=str(tmp_path / "cert")) == []
    with pytest.raises(NoAnswer, match="certificate verify failed"):
        fetch(url)
    with pytest.raises(NoAnswer, match="unusable"):
        fetch(url, ca_file=str(tmp_path / "key"))
