"""The manual's nginx blocks, in a real nginx that ends TLS and signs people in."""

import base64
import re
import shutil
import subprocess

import pytest

from harbor_slurm import config
from harbor_slurm.client import http
from harbor_slurm.model import bundle
from tests.support import manual
from tests.support.loopback import reserved_port
from tests.support.serving import SECRET, connection_to, is_listening, prepare, serving
from tests.support.waiting import until

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
pytestmark = [
    pytest.mark.real_peer,
    pytest.mark.skipif(not (NGINX and shutil.which("munged")), reason="needs nginx and munged"),
]


def nginx_settings(folder, port, inner):
    blocks = "".join(re.findall(r"```nginx\n(.*?)```", manual.page("panel"), re.DOTALL))
    blocks = re.sub(r"http://[\w.]+:\d+", f"http://127.0.0.1:{inner}", blocks)
    blocks = blocks.replace("SECRET", SECRET).replace("/etc/nginx/users", f"{folder}/users")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    keys = "ssl_certificate server.pem; ssl_certificate_key server.key;"
    return f"""daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {scratch} server {{ listen 127.0.0.1:{port} ssl; {keys}\n{blocks} }} }}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, standin):
    folder, inner = tmp_path_factory.mktemp("nginx"), reserved_port()
    node = prepare(folder, standin)
    proxy = f"{{addresses: [127.0.0.1], secret_file: {folder}/secret}}"
    node.lines += [
        f"listen: http://127.0.0.1:{inner}",
        f"tls: {{ca_file: {folder}/ca.pem}}",
        f"panel: {{url: 'https://127.0.0.1:{node.port}/harbor', proxy: {proxy}}}",
    ]
    (folder / "users").write_text("daemon:{PLAIN}open\nroot:{PLAIN}open\n")
    (folder / "nginx.conf").write_text(nginx_settings(folder, node.port, inner))
    with serving(node), subprocess.Popen([NGINX, "-e", "stderr", "-p", folder, "-c", "nginx.conf"]) as nginx:
        try:
            until(lambda: is_listening(inner) and is_listening(node.port), 90)
            yield node
        finally:
            nginx.terminate()


def get(site, path, user=None, headers=()):
    login = {"Authorization": f"Basic {base64.b64encode(f'{user}:open'.encode()).decode()}"} if user else {}
    with connection_to(site) as to:
        to.request("GET", path, headers=login | dict(headers))
        reply = to.getresponse()
        return reply.status, reply.read().decode()


def test_evidence_and_questions_pass(site):
    site.hook("prolog")
    assert until(lambda: "healthy" in site.harbor("nodes").stdout, 90, 1)


def test_the_largest_request_passes(site):
    assert http.post(config.load(str(site.config)), "panel-link", b" " * bundle.MAX_BYTES)["seconds"] == 300


def test_a_person_is_who_the_proxy_says_whatever_the_browser_sent(site):
    for claim in ({}, {"X-Forwarded-User": "nobody"}, {"X_Forwarded_User": "nobody"}):
        status, page = get(site, "/harbor/", "daemon", claim)
        assert (status, "daemon" in page, "nobody" in page) == (200, True, False)
    assert get(site, "/harbor/")[0] == 401
    assert get(site, "/harbor/", "root")[0] in (401, 403)


def test_a_page_links_only_to_what_the_proxy_serves(site):
    links = set(re.findall(r'(?:href|src)="(/[^"#]*)', get(site, "/harbor/", "daemon")[1]))
    assert len(links) > 2
    assert {link: get(site, link, "daemon")[0] for link in links} == dict.fromkeys(links, 200)
