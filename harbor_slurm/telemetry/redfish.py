"""A read-only Redfish client. Every request goes to the one configured address, wherever a link points."""

import http.client
import json
import re
import ssl
import time
from collections.abc import Iterator
from urllib.parse import quote, urlsplit

from harbor_slurm.config.redfish import RedfishSettings
from harbor_slurm.parsers.tools.redfish import Resource, mapping_in
from harbor_slurm.util import web
from harbor_slurm.util.errors import BadInput, NoAnswer

ROOT = "/redfish/v1/"
SECONDS, SECONDS_A_REQUEST = 120, 30
MAX_REQUESTS, MAX_PAGES, MAX_BYTES = 400, 40, 8 << 20


class LoginRefused(NoAnswer):
    """The BMC refused the credentials. Trying again soon may lock the account."""


def mappings_in(resource: Resource, key: str) -> list[Resource]:
    """Returns the objects in the list under this key, and nothing if the BMC sent something else there."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value := resource.get(key), list) else []


class Redfish:
    """One connection to one BMC, with a limit on time and requests. What it could not read is noted in `missed`."""

    def __init__(self, settings: RedfishSettings, url: str) -> None:
        self.missed: list[str] = []
        self.erred = False  # a later crawl may read more
        self._origin, self._deadline, self._requests = urlsplit(url), time.monotonic() + SECONDS, 0
        self._headers = {"Accept": "application/json", "OData-Version": "4.0"}
        try:
            self._headers |= web.authorization("the BMCs' password", settings.user, settings.password_file, None)
            self._connection = (
                http.client.HTTPSConnection(self._origin.netloc, timeout=SECONDS_A_REQUEST, context=_tls(settings))
                if self._origin.scheme == "https"
                else http.client.HTTPConnection(self._origin.netloc, timeout=SECONDS_A_REQUEST)
            )
        except BadInput as error:
            raise NoAnswer(str(error)) from None

    def close(self) -> None:
        self._connection.close()

    def root(self) -> Resource:
        if not (root := self._get(ROOT)):
            raise NoAnswer(f"the BMC has no Redfish service: {self.missed.pop() if self.missed else 'it is empty'}")
        return root

    def follow(self, resource: Resource, key: str) -> Resource:
        """Returns the resource that this key links to, or an empty one if there is no such link."""
        link = mapping_in(resource, key).get("@odata.id")
        return self._get(link) if isinstance(link, str) else {}

    def members(self, resource: Resource, key: str, only: str = "") -> Iterator[Resource]:
        """Yields the members of a linked collection, page by page.

        `only` is a pattern that a member's link must hold.
        """
        page, count, followed = self.follow(resource, key), 0, set[str]()
        while page:
            for member in mappings_in(page, "Members"):
                count, link = count + 1, str(member.get("@odata.id", ""))
                if re.search(only, link, re.I) and (whole := self._get(link) if len(member) == 1 else member):
                    yield whole
            after = page.get("Members@odata.nextLink") or page.get("@odata.nextLink")
            # Some services count the page and not the collection, and some link past the end.
            may_be_all = count == page.get("Members@odata.count")
            if not isinstance(after, str) or after in followed:
                return
            if len(followed) + 1 == MAX_PAGES:
                self.missed.append(f"only the first {MAX_PAGES} pages of its {key} were read")
                return
            followed.add(after)
            page = self._get(after, optional=may_be_all)

    def _get(self, link: str, optional: bool = False, redirected: bool = False) -> Resource:
        if (target := self._target(link)) is None:
            self.missed.append("a link to another host was not followed")
            return {}
        status, location, body = self._exchange(target)
        if status == 401:
            raise LoginRefused("the BMC refused Harbor's credentials (HTTP 401)")
        if 300 <= status < 400 and location and not redirected:
            return self._get(location, optional, redirected=True)
        try:
            if status == 200 and isinstance(resource := json.loads(body), dict):
                return resource
        except (ValueError, RecursionError):
            """The BMC refused the credentials. Trying again soon may lock the account."""
        if not optional:
            self.erred |= status >= 500 or status == 429
            self.missed.append(f"{target[:100]} gave {'no JSON object' if status == 200 else f'HTTP {status}'}")
        return {}

    def _target(self, link: str) -> str | None:
        """Returns the path to request for a link, or None if it leads to another host."""
        try:
            parts, origin = urlsplit(link), self._origin
        except ValueError:
            return None
        if (parts.scheme or origin.scheme, parts.netloc or origin.netloc) != (origin.scheme, origin.netloc):
            return None
        target = "/" + parts.path.lstrip("/") + (f"?{parts.query}" if parts.query else "")
        return quote(target, safe="/?&=$%:+,;@()", errors="replace")

    def _exchange(self, target: str) -> tuple[int, str | None, bytes]:
        self._requests += 1
        if self._requests > MAX_REQUESTS:
            raise NoAnswer(f"the BMC has more than {MAX_REQUESTS} resources to read")
        try:
            try:
                return self._ask(target)
            except (ConnectionResetError, BrokenPipeError):  # it has closed the connection that we kept
                self.close()
                return self._ask(target)
        except TimeoutError:
            raise NoAnswer("the BMC did not answer in time") from None
        except ssl.SSLCertVerificationError as error:
            raise NoAnswer(
                f"the BMC's certificate is not trusted (see redfish.ca_file): {error.verify_message}"
            ) from None
        except OSError as error:
            raise NoAnswer(f"the BMC cannot be reached: {error.strerror or error}") from None
        except (http.client.HTTPException, ValueError):
            raise NoAnswer("the BMC does not answer in HTTP") from None

    def _ask(self, target: str) -> tuple[int, str | None, bytes]:
        self._connection.request("GET", target, headers=self._headers)
        with self._connection.getresponse() as response:
            body = bytearray()
            while piece := response.read1(1 << 16):
                body += piece
                if len(body) > MAX_BYTES:
                    raise NoAnswer(f"the BMC sent a reply of more than {MAX_BYTES >> 20} MiB")
                if time.monotonic() > self._deadline:
                    raise TimeoutError
            return response.status, response.getheader("Location"), bytes(body)


def _tls(settings: RedfishSettings) -> ssl.SSLContext:
    context = web.tls_context(settings.ca_file, "redfish.ca_file")
    if not settings.verify_tls:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
