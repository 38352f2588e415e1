"""The web application: one page, and the metrics. It can change nothing."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from flask import Flask, Response, abort, render_template, request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from rffi.channels import channel_label
from rffi.page.address import is_loopback
from rffi.page.display import ago, chart, date, duration, part_of
from rffi.page.metrics import Metrics
from rffi.page.status import VERIFIED_FOR_S, Status
from rffi.words import counted, printable, some

PAGE_SIZES = {"open": 20, "radios": 50, "past": 10}
"""Of each list that is shown in parts. The query says which part."""

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(latest: Callable[[], Status | None], own_name: str | None) -> Flask:
    """With `own_name`, it answers only to that and to loopback's names."""
    app = Flask(__name__)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "finalize": _as_text}
    filters = ago, channel_label, chart, counted, date, duration, some
    app.jinja_env.filters |= {function.__name__: function for function in filters}

    def current() -> Status:
        return latest() or abort(503, "The monitor does not answer.")

    @app.before_request
    def refuse_foreign_hosts() -> None:
        """Or any web site could read the page, by pointing its own name at loopback."""
        host = re.sub(r":\d+$", "", request.headers.get("Host", "")).strip("[]").lower()
        if own_name and not is_loopback(host) and host != own_name.lower():
            abort(403, "This page is served on loopback. Ask for it as localhost.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get("/")
    def page() -> bytes:
        asked = tuple(request.args.get(name, 1, int) for name in PAGE_SIZES)
        return _rendered(current(), asked)

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(_exposed(current()), content_type=CONTENT_TYPE_LATEST)

    return app


@lru_cache(maxsize=4)
def _rendered(status: Status, asked: tuple[int, ...]) -> bytes:
    lists: list[Sequence] = [status.open_incidents, status.radios, status.past_incidents]
    parts = dict(zip(PAGE_SIZES, map(part_of, lists, PAGE_SIZES.values(), asked), strict=True))
    html = render_template("page.html", status=status, parts=parts, verified_for_s=VERIFIED_FOR_S)
    return html.encode()


@lru_cache(maxsize=1)
def _exposed(status: Status) -> bytes:
    return generate_latest(Metrics(status))


def _as_text(value: object) -> object:
    """Jinja escapes markup. This shows the characters that would reorder or hide text."""
    return printable(value) if type(value) is str else "" if value is None else value
