"""A real `harbor serve` that ends TLS itself."""

import base64
import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack

import pytest

from benchmarks.scale.server import relays_of
from harbor_slurm import config
from harbor_slurm.client import http
from harbor_slurm.model import bundle
from harbor_slurm.server.serve import serve
from harbor_slurm.util.errors import BadInput, Unreachable
from tests.support.authority import certify, issue
from tests.support.browser import chromium
from tests.support.loopback import reserved_port
from tests.support.node import BIN
from tests.support.serving import SECRET, connection_to, is_listening, prepare, serving
from tests.support.waiting import until

pytestmark = [
    pytest.mark.real_peer,
    pytest.mark.skipif(not (shutil.which("munged") and shutil.which("openssl")), reason="needs munged and openssl"),
]


@pytest.fixture(scope="module")
def site(tmp_path_factory, standin):
    folder = tmp_path_factory.mktemp("tls")
    node = prepare(folder, standin)
    certify(folder, "stranger", "-addext", "keyUsage=keyCertSign")
    node.lines += [
        f"panel: {{proxy: {{addresses: [127.0.0.2], secret_file: {folder}/secret}}}}",
        f"tls: {{cert_file: {folder}/server.pem, key_file: {folder}/server.key, ca_file: {folder}/ca.pem}}",
    ]
    with serving(node):
        until((folder / "state/store/tls.socket").exists, 90)
        yield node


def get(site, path="/", source="127.0.0.1", **headers):
    with connection_to(site, source) as to:
        to.request("GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        return to.getresponse().status, to.sock.getpeercert()["serialNumber"]


def test_a_node_a_command_and_a_browser(site):
    site.hook("prolog")
    until(lambda: "healthy" in site.harbor("nodes").stdout, 90, 1)
    link = json.loads(site.harbor("panel", "--json").stdout)["url"]
    assert link.startswith(f"https://127.0.0.1:{site.port}/sign-in/")
    key = subprocess.check_output("openssl pkey -in server.key -pubout -outform der".split(), cwd=site.folder)
    pin = base64.b64encode(hashlib.sha256(key).digest()).decode()
    with chromium(f"--ignore-certificate-errors-spki-list={pin}") as browser:
        page = browser.new_page(java_script_enabled=False)
        page.goto(link)
        until(lambda: page.reload() and "healthy" in page.locator(".tile", has_text="n1").inner_text())
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]


def test_a_server_that_cannot_be_trusted_is_unreachable(site):
    """It must not count as bad input, for which a node would set its evidence aside."""
    for host, authority, why in (
        ("127.0.0.1", "stranger.pem", "certificate verify failed"),
        ("localhost", "ca.pem", "not valid for 'localhost'"),
        ("127.0.0.1", "none.pem", "ca_file .* is unusable"),
    ):
        settings = config.Settings(
            f"https://{host}:{site.port}",
            tls=config.TlsSettings(ca_file=str(site.folder / authority)),
            munge_socket=str(site.folder / "munge"),
        )
        with pytest.raises(Unreachable, match=why):
            http.post(settings, "panel-link", b"{}")


def test_the_largest_request_passes_while_others_say_nothing(site):
    with ExitStack() as stack:
        for _ in range(40):
            stack.enter_context(socket.create_connection(("127.0.0.1", site.port)))
        settings = config.load(str(site.config))
        assert http.post(settings, "panel-link", b" " * bundle.MAX_BYTES)["seconds"] == 300
        with pytest.raises(BadInput, match="larger than 4 MiB"):
            http.post(settings, "panel-link", b" " * (bundle.MAX_BYTES + 1))


def test_the_proxy_is_known_by_its_own_address(site):
    headers = {"X_Forwarded_User": "daemon", "X_Harbor_Proxy_Secret": SECRET}
    assert [get(site, source=source, **headers)[0] for source in ("127.0.0.2", "127.0.0.1")] == [200, 401]


def test_a_renewed_certificate_needs_no_restart(site):
    first = get(site)
    (site.folder / "server.pem").write_text("half written")
    assert get(site) == first
    issue(site.folder)
    assert get(site) != first


def test_a_tls_proxy_that_dies_is_replaced_and_a_request_waits_for_it(site):
    get(site)
    [first] = relays_of(site.server)
    os.kill(first, signal.SIGKILL)
    until(lambda: first not in relays_of(site.server))
    assert http.post(config.load(str(site.config)), "panel-link", b"{}")["seconds"] == 300


def test_a_killed_server_leaves_its_port_free(site, node):
    port = reserved_port()
    node.configure(f"server: https://127.0.0.1:{port}", *site.lines[1:])
    with subprocess.Popen([BIN / "harbor", "serve"], env=node.environment) as server:
        try:
            until(lambda: relays_of(server), 60)
        finally:
            server.kill()
    assert until(lambda: not is_listening(port))


def test_a_server_that_cannot_speak_tls_says_why(site, node):
    for files, why in (
        ("", "an https server needs cert_file and key_file"),
        ("cert_file: {0}/server.pem, key_file: {0}/ca.key", "are not a certificate and its key"),
        ("cert_file: {0}/server.pem, key_file: {0}/server.pem", "is open to every user"),
    ):
        node.configure(*site.lines[:-1], f"tls: {{{files.format(site.folder)}}}")
        with pytest.raises(BadInput, match=why):
            serve(config.load(str(node.config)))


def test_job_end_wakes_an_https_server(node):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(10)
        node.configure(
            f"server: https://127.0.0.1:{server.getsockname()[1]}",
            'panel: {url: "https://ops-server:1", links: {File server: "https://x"}}',
        )
        node.hook("job-end")
        assert server.recv(16) == b"wake"
