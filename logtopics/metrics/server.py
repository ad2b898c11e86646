"""Serves /metrics through prometheus-client's HTTP server, with its TLS."""

import gzip
import ssl
from collections.abc import Callable
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.exposition import gzip_accepted

from logtopics.errors import LogtopicsError
from logtopics.metrics.exposition import CONTENT_TYPE
from logtopics.settings import MetricSettings

_CLIENT_SECONDS = 30
_HUNG_SECONDS = 120  # as the unit's watchdog has it


class Server:
    def __init__(
        self, settings: MetricSettings, render: Callable[[], str], age: Callable[[], float]
    ) -> None:
        """`age` gives the seconds since the work loop last turned."""
        self._render, self._age = render, age
        host, port = settings.address()
        try:
            self._server, _ = start_http_server(
                port,
                host,
                CollectorRegistry(),
                certfile=settings.tls_certificate,
                keyfile=settings.tls_key,
                client_cafile=settings.tls_client_ca,
                client_auth_required=bool(settings.tls_client_ca),
            )
        except (OSError, UnicodeError) as error:
            cure = "choose another with --listen"
            if "Cannot load" in str(error):
                cure = "check the tls_ settings under [metrics]"
            reason = getattr(error, "strerror", None) or error
            raise LogtopicsError(f"cannot listen on {settings.listen}: {reason}; {cure}") from None
        server = self._server
        server.set_app(self._answer)
        # A client that stalls or hangs up must not hold up the others, nor fill the log.
        server.RequestHandlerClass.timeout = _CLIENT_SECONDS  # type: ignore[attr-defined]
        server.handle_error = lambda request, client_address: None  # type: ignore[method-assign]
        if isinstance(server.socket, ssl.SSLSocket):
            server.socket.do_handshake_on_connect = False  # type: ignore[attr-defined]
        self.address = str(server.server_address[0]), server.server_port

    def stop(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request: WSGIEnvironment, respond: StartResponse) -> list[bytes]:
        if request["PATH_INFO"] == "/healthz":
            status = "200 OK" if self._age() < _HUNG_SECONDS else "503 Service Unavailable"
            respond(status, [("Content-Type", "text/plain")])
            return [f"{status}\n".encode()]
        if request["PATH_INFO"] not in ("/", "/metrics"):
            respond("404 Not Found", [("Content-Type", "text/plain")])
            return [b"See /metrics\n"]
        body, headers = self._render().encode(), [("Content-Type", CONTENT_TYPE)]
        if gzip_accepted(request.get("HTTP_ACCEPT_ENCODING", "")):
            body = gzip.compress(body, compresslevel=1)
            headers.append(("Content-Encoding", "gzip"))
        respond("200 OK", headers)
        return [body]
