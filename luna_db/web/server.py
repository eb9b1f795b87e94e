"""Listen for browsers, refuse whoever lacks the key, and hand each request to a worker.

The key is the first part of every path. A cookie would also be sent to every other server on this machine.
"""

import asyncio
import ipaddress
import os
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from luna_db.errors import LunaError
from luna_db.web.workers import Limits, Workers

_OWN = "; ".join(f"{kind} 'self'" for kind in ("style-src", "script-src", "img-src", "connect-src", "form-action"))
HEADERS = {
    "Content-Security-Policy": f"default-src 'none'; {_OWN}; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}
# Browsers complain of this one unless the address is secure, as loopback is.
_ONLY_SECURE = "Cross-Origin-Opener-Policy"


class Guard:
    def __init__(self, app: ASGIApp, key: str, *, loopback: bool) -> None:
        self._app, self._key, self._loopback = app, key, loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(
                    {name: value for name, value in HEADERS.items() if self._loopback or name != _ONLY_SECURE}
                )
            await send(message)

        refusal = self._refusal(Request(scope))
        await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> str | None:
        headers, key = request.headers, request.scope["path"].removeprefix("/").partition("/")[0]
        host = headers.get("host", "")
        if not secrets.compare_digest(key.encode(errors="replace"), self._key.encode()):
            return "This address lacks the key, or has an old one. Open the address that luna serve printed."
        if self._loopback and not is_loopback(host.rpartition(":")[0].strip("[]") or host):
            return "This explorer answers only on its own machine. To share it, start luna serve with --host."
        # A link from elsewhere may open a page, as from a class's own site. Nothing may be embedded or fetched.
        elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if (elsewhere and headers.get("sec-fetch-dest") != "document") or headers.get("origin") not in (
            None,
            f"http://{host}",
        ):
            return "Requests from other sites are refused."
        return None


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def application(workers: Workers, key: str, *, loopback: bool, ready: Callable[[], None]) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with workers.running():
            asyncio.get_running_loop().call_later(0.1, ready)
            yield

    async def page(request: Request) -> Response:
        reply = await workers.reply(request.path_params.get("page", ""), request.url.query)
        return Response(reply.body, reply.status, reply.headers)

    routes = [
        Route("/", page),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        Route("/{page}", page),
    ]
    app = Starlette(
        routes=[Route(f"/{key}", lambda _: RedirectResponse(f"/{key}/")), Mount(f"/{key}", routes=routes)],
        lifespan=lifespan,
    )
    return Guard(app, key, loopback=loopback)


def listening(host: str, ports: list[int]) -> socket.socket:
    """On the first of some ports that is free."""
    try:
        family, *_, place = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)[0]
        for port in ports[:-1]:
            with suppress(OSError):
                return socket.create_server((str(place[0]), port), family=family)
        return socket.create_server((str(place[0]), ports[-1]), family=family)
    except (OSError, UnicodeError) as error:
        cause = (
            os.strerror(error.errno)
            if isinstance(error, OSError) and error.errno and error.errno > 0
            else "no such host"
        )
        raise LunaError(
            f"cannot listen on {host!r}, port {ports[0]}: {cause}. Check --host, or give --port 0."
        ) from error


def serve(path: Path, listener: socket.socket, host: str, limits: Limits, ready: Callable[[str], None]) -> None:
    with listener:
        bound, port = listener.getsockname()[:2]
        loopback = is_loopback(bound)
        name = socket.gethostname() if ipaddress.ip_address(bound).is_unspecified else bound if loopback else host
        key = secrets.token_hex(16)
        address = f"http://{f'[{name}]' if ':' in name else name}:{port}/{key}/"
        app = application(Workers(path, limits), key, loopback=loopback, ready=lambda: ready(address))
        options = {"log_config": None, "access_log": False, "server_header": False, "proxy_headers": False}
        config = uvicorn.Config(app, ws="none", http="h11", loop="asyncio", timeout_graceful_shutdown=1, **options)  # type: ignore[arg-type]
        uvicorn.Server(config).run([listener])
