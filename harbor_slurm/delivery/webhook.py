"""Posts JSON to an address from the configuration. No error repeats the address, which may be a secret."""

import re

from harbor_slurm.config.alerts import Endpoint
from harbor_slurm.config.checks import check_not_in_the_clear, is_a_secret, is_url
from harbor_slurm.util import secret_file, web
from harbor_slurm.util.errors import BadInput, Unreachable

TIMEOUT = 20


def post(endpoint: Endpoint, body: bytes, path: str = "") -> None:
    """Posts the body, adding `path` to the address unless it ends with it already. Raises Unreachable or BadInput."""
    url = endpoint.url or secret_file.read(endpoint.url_file or "", "the url").decode(errors="replace")
    if not is_url(url):
        raise BadInput(f"the url in {endpoint.url_file} should look like https://host/path, with no password in it")
    try:
        check_not_in_the_clear(url, endpoint.login or ("an address that holds a key" if is_a_secret(url) else None))
    except ValueError as error:
        raise BadInput(f"the url in {endpoint.url_file}: {error}") from None
    if path:
        base, question_mark, query = url.partition("?")
        url = base.rstrip("/").removesuffix(path) + path + question_mark + query
    headers = {"Content-Type": "application/json", "User-Agent": "harbor"}
    headers |= web.authorization(endpoint.login or "", endpoint.user, endpoint.password_file, endpoint.token_file)
    context = web.tls_context(endpoint.ca_file) if url.startswith("https://") else None
    try:
        reply = web.post(url, body, headers, context, TIMEOUT, 1000)
    except TimeoutError:
        raise Unreachable(f"no answer within {TIMEOUT} s") from None
    except OSError as error:
        raise Unreachable(str(error.strerror or error)) from None
    if 300 <= reply.status < 400:
        raise Unreachable(f"HTTP {reply.status}: it redirects elsewhere, so set url to the final address")
    if not 200 <= reply.status < 300:
        # Slack says `channel_not_found`. A longer page may quote the address.
        error_code = re.fullmatch(rb"[a-z_]{1,40}", reply.body.strip())
        raise Unreachable(f"HTTP {reply.status}" + (f": {error_code[0].decode()}" if error_code else ""))
