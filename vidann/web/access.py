"""Who may call: the Host, the Origin, and the token or the session that stands for it."""

import hmac
import re
import time
from ipaddress import ip_address

from fastapi import HTTPException, Request

from vidann.core.errors import UsageError
from vidann.settings import SHORTEST_TOKEN, Settings

COOKIE = "vidann_session"
SESSION_SECONDS = 12 * 3600
"""A working day. No server keeps sessions, so only time or a new token ends one that was copied."""

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(?::\d+)?")
_SESSION = re.compile(r"([0-9]{1,12})\.[0-9a-f]{64}")


class Access:
    def __init__(self, settings: Settings, address: str) -> None:
        """`address` is where the server listens."""
        self._token = settings.api_token.get_secret_value().encode() if settings.api_token else None
        self._sites = set(settings.allowed_hosts.lower().replace(",", " ").split())
        if wrong := [site for site in self._sites if not _name(site)]:
            raise UsageError(f"VIDANN_ALLOWED_HOSTS: write {wrong[0]!r} as NAME or NAME:PORT, with no scheme or *.")
        if not self._token and not _is_loopback(address):
            raise UsageError(
                f"Other machines could reach {address or 'every address'}, so it needs a token. Set VIDANN_API_TOKEN "
                f"to {SHORTEST_TOKEN} or more random characters, as `openssl rand -hex 32` makes, or leave out --host."
            )
        self._names = {"localhost", address.lower(), *map(_name, self._sites)} - {""}

    def check_site(self, request: Request) -> None:
        """Another site's page can make a browser call this server, or point a name of its own at it."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if _name(host) not in self._names and not _is_address(_name(host)):
            raise HTTPException(403, "This server does not answer to that host name. Add it to VIDANN_ALLOWED_HOSTS.")
        if origin is not None and origin.lower().partition("://")[2] not in {host, *self._sites}:
            raise HTTPException(
                403, "Another site's page may not call this server. Behind a proxy, set VIDANN_ALLOWED_HOSTS."
            )

    def check_caller(self, request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        by_token = self.takes(given.strip() if scheme.lower() == "bearer" else "")
        if not by_token and not self._is_session(request.cookies.get(COOKIE, "")):
            raise unauthorized("Log in, or send the server's token as `Authorization: Bearer TOKEN`.")

    def takes(self, token: str) -> bool:
        return not self._token or hmac.compare_digest(token.encode(), self._token)

    def session(self, ends: int | None = None) -> str:
        """A signed time, so the cookie does not hold the token, and every server with that token accepts it."""
        ends = int(time.time()) + SESSION_SECONDS if ends is None else ends
        return f"{ends}.{hmac.new(self._token or b'', b'session until %d' % ends, 'sha256').hexdigest()}"

    def _is_session(self, cookie: str) -> bool:
        found = _SESSION.fullmatch(cookie)
        return bool(found and int(found[1]) > time.time() and hmac.compare_digest(cookie, self.session(int(found[1]))))


def unauthorized(message: str) -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _name(host: str) -> str:
    found = _HOST.fullmatch(host)
    return found[1] or found[2] if found else ""


def _is_address(name: str) -> bool:
    """A number cannot be pointed elsewhere, and Prometheus and Docker call by one."""
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _is_loopback(address: str) -> bool:
    return address == "localhost" or (_is_address(address) and ip_address(address).is_loopback)
