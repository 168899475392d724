"""The proxy through which Discord is reached. discord.py does not look for one itself."""

import re
import urllib.request
from typing import Any
from urllib.parse import urlsplit

import aiohttp_socks
import discord
from aiohttp.connector import Connection

from bot.core.errors import Refusal
from bot.core.i18n import _


class SocksConnector(aiohttp_socks.ProxyConnector):
    """A SOCKS connector that raises the proxy's faults as ConnectionError, so that discord.py and our loops retry."""

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        try:
            return await super().connect(*arguments, **options)
        except (aiohttp_socks.ProxyError, aiohttp_socks.ProxyConnectionError, aiohttp_socks.ProxyTimeoutError) as error:
            raise ConnectionError(f"SOCKS proxy: {error}") from error


def client_options() -> dict[str, Any]:
    """Return the options that make a Discord client use the proxy. An unusable proxy is refused, never bypassed."""
    address = from_environment()
    if address is None or _is_http(address):
        return {"proxy": address}
    # socks5h and socks4a become socks5 and socks4. With `rdns`, the proxy always resolves Discord's host name itself.
    address = re.sub(r"^socks(?:5h?|(4)a?)?:", lambda found: f"socks{found[1] or 5}:", address, flags=re.IGNORECASE)
    try:
        return {"connector": SocksConnector.from_url(address, rdns=True, limit=0)}
    except ValueError:
        message = _("The proxy's address cannot be used. Write it as http://HOST:PORT or socks5://HOST:PORT.")
        raise Refusal("bad_setting", message) from None


def from_environment() -> str | None:
    """Return the proxy that HTTPS_PROXY, ALL_PROXY, HTTP_PROXY or the system names, unless NO_PROXY exempts Discord."""
    api, known = urlsplit(discord.http.Route.BASE), urllib.request.getproxies()
    if urllib.request.proxy_bypass(api.hostname or ""):
        return None
    named = [known[kind] for kind in (api.scheme, "all", "https", "http") if kind in known]
    addresses = [each if "://" in each else f"http://{each}" for each in named]
    return next(filter(_is_http, addresses), addresses[0] if addresses else None)


def _is_http(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))
