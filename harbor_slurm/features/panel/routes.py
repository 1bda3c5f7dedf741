"""The panel's routes. Every page but the sign-in goes through `_Panel.page`, which authenticates the request."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import flask
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from harbor_slurm.features.context import Context
from harbor_slurm.features.panel import fleet_page, identity, incident_page, job_page, node_page, render
from harbor_slurm.features.panel.request_context import Page, RequestContext
from harbor_slurm.util.errors import BadInput, HarborError, Refused, Unreachable

log = logging.getLogger(__name__)
SESSION_LASTS = 12 * 3600
AT_ONCE = 8  # pages take at most this many of the server's threads, so that they never keep uploads waiting
_ERROR_PAGES = {
    Refused: (403, "Not yours to see"),
    BadInput: (404, "Not found"),
    Unreachable: (503, "Not available now"),
}


def register(app: flask.Flask, context: Context, notice: str = "") -> None:
    """Adds the panel to an application. `notice` is shown at the top of every page."""
    panel = _Panel(context, notice)
    pages: dict[str, Callable[..., Page | str]] = {
        "/": fleet_page.show,
        "/node/<name>": node_page.show,
        "/job/<asked>": job_page.show,
        "/incident/<asked>": incident_page.show,
        "/<path:asked>": _no_such_page,
    }
    for rule, show in pages.items():
        app.add_url_rule(rule, rule, partial(panel.page, show))
    app.add_url_rule("/sign-in/<token>", view_func=panel.sign_in)
    app.add_url_rule("/sign-out", view_func=panel.sign_out, methods=["POST"])
    if panel.base:  # a proxy may or may not strip its own path
        app.wsgi_app = DispatcherMiddleware(app.wsgi_app, {panel.base: app.wsgi_app})  # type: ignore[method-assign]


def _no_such_page(request: RequestContext, asked: str) -> Page:
    raise BadInput("there is no such page")


class _Panel:
    def __init__(self, context: Context, notice: str) -> None:
        self._context, self._notice, self._url = context, notice, urlsplit(context.settings.panel.url or "")
        self._sign_ins, self._slots = context.store.sign_ins, threading.Semaphore(AT_ONCE)
        self.base = self._url.path.rstrip("/")

    def page(self, show: Callable[..., Page | str], **asked: str) -> flask.Response:
        """Answers with the page that `show` returns for the signed-in user, or redirects if it returns a path."""
        context, request, frame = self._context, flask.request, dict[str, Any]()
        if not self._slots.acquire(blocking=False):
            return self._error_page(Unreachable("the panel is busy; try again in a moment"), frame)
        try:
            proxied = identity.by_proxy(context, request)
            user = identity.by_session(context, request) if proxied is None else proxied
            if user is None:
                return self._render(Page("sign-in", {"why": ""}), frame, 401)
            signed_in = RequestContext(context, context.caller(user), request.args, context.clock())
            frame = {"caller": signed_in.caller, "now": signed_in.now, "has_session": proxied is None}
            shown = show(signed_in, **asked)
            return self._redirect(shown) if isinstance(shown, str) else self._render(shown, frame)
        except HarborError as error:
            return self._error_page(error, frame)
        except Exception:
            log.exception("a page failed")
            return self._error_page(Unreachable("the server failed on this page; its log tells why"), frame)
        finally:
            self._slots.release()

    def sign_in(self, token: str) -> flask.Response:
        """Redeems a one-time link for a session."""
        if flask.request.method == "HEAD":  # as a link checker sends
            return _with_security_headers(flask.Response())
        try:
            user = self._sign_ins.redeem(token, time.time())
            if user is None:
                return self._render(Page("sign-in", {"why": "This link has been used, or has expired."}), {}, 401)
            session = self._sign_ins.issue("session", user, time.time(), SESSION_LASTS)
        except HarborError as error:
            return self._error_page(error, {})
        response = self._redirect("/")
        response.set_cookie(identity.COOKIE, session, SESSION_LASTS, **self._cookie())
        return response

    def sign_out(self) -> flask.Response:
        response = self._redirect("/")
        if identity.by_session(self._context, flask.request) is not None:  # another site's form brings no cookie
            try:
                self._sign_ins.revoke(flask.request.cookies[identity.COOKIE])
            except HarborError as error:
                return self._error_page(error, {})
            response.delete_cookie(identity.COOKIE, **self._cookie())
        return response

    def _cookie(self) -> dict[str, Any]:
        secure = flask.request.is_secure or (self._url.geturl() or self._context.settings.server or "")[:6] == "https:"
        return {"path": self.base or "/", "httponly": True, "samesite": "Lax", "secure": secure}

    def _redirect(self, path: str) -> flask.Response:
        return _with_security_headers(flask.Response(status=303, headers={"Location": self.base + path}))

    def _error_page(self, error: HarborError, frame: dict[str, Any]) -> flask.Response:
        status, title = next(
            status_and_title for kind, status_and_title in _ERROR_PAGES.items() if kind.exit_status == error.exit_status
        )
        return self._render(Page("error", {"title": title, "why": str(error)}), frame, status)

    def _render(self, page: Page, frame: dict[str, Any], status: int = 200) -> flask.Response:
        values = {"caller": None, "base": self.base, "notice": self._notice, "query": ""} | frame | page.values
        return _with_security_headers(
            flask.Response(render.render(page.template, **values), status, mimetype="text/html")
        )


def _with_security_headers(response: flask.Response) -> flask.Response:
    response.headers.update(
        {
            "Content-Security-Policy": render.security_policy(),
            "Cache-Control": "no-store",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
        }
    )
    return response
