"""Requests to other servers, capped in size and time, and never following a redirect."""

import asyncio
import functools
import socket
import ssl
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import httpx2

_SECONDS = 5
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_IPV6 = ip_network("2000::/3")
# What Python's `is_global` lets through: protocol assignments, tunnels to any IPv4 address, and Azure's host agent.
_NOT_PUBLIC = [
    ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2001::/23", "2002::/16")
]


class FetchFailed(Exception):
    """The message completes the sentence "The request failed because ..."."""


class NoAnswer(FetchFailed):
    """The host is down or turns this server away, which says nothing about what was asked for."""


class _Unreachable(NoAnswer):
    pass


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if address in _NAT64:
        return is_public(IPv4Address(int(address) & 0xFFFF_FFFF))
    if address.version == 6 and address not in _GLOBAL_IPV6:
        return False
    return address.is_global and not address.is_multicast and not any(address in block for block in _NOT_PUBLIC)


async def fetch(method: str, url: str | httpx2.URL, max_bytes: int, *, proxied: bool = True, **options: Any) -> bytes:
    """The body of a 200 answer."""
    headers = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "Foldergate"}
    headers |= options.pop("headers", {})
    body = b""
    try:
        async with (
            asyncio.timeout(_SECONDS),
            httpx2.AsyncClient(verify=_tls(), trust_env=proxied, timeout=None) as client,
            client.stream(method, url, headers=headers, **options) as response,
        ):
            if (status := response.status_code) != 200:
                failure = NoAnswer if status in (401, 403, 408, 429) or status >= 500 else FetchFailed
                raise failure(f"the answer was HTTP {status}")
            # Raw, since a small compressed body can unpack to any size.
            async for chunk in response.aiter_raw():
                if len(body := body + chunk) > max_bytes:
                    raise FetchFailed(f"the answer is over {max_bytes} bytes")
    except TimeoutError:
        raise _Unreachable(f"no answer came within {_SECONDS} s") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise _Unreachable(f"the connection failed ({str(error) or type(error).__name__})") from None
    return body


async def fetch_from_stranger(url: str, max_bytes: int, *, may_be_private: bool) -> bytes:
    """GET a URL that a caller chose. The connection goes to the very address that was checked, and by no proxy."""
    target = httpx2.URL(url)
    try:
        async with asyncio.timeout(_SECONDS):
            found = await asyncio.get_running_loop().getaddrinfo(target.host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        found = []
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    # One answer for both, or callers could find out which internal names exist.
    if not addresses or not (may_be_private or all(is_public(ip_address(address)) for address in addresses)):
        raise NoAnswer("its host has no public address")
    options: dict[str, Any] = {"headers": {"Host": target.netloc.decode()}, "extensions": {"sni_hostname": target.host}}
    # One address of each family, since many networks route only one of the two.
    first = addresses[0]
    other = next((address for address in addresses if (":" in address) != (":" in first)), None)
    try:
        return await fetch("GET", target.copy_with(host=first), max_bytes, proxied=False, **options)
    except _Unreachable:
        if other is None:
            raise
    return await fetch("GET", target.copy_with(host=other), max_bytes, proxied=False, **options)


@functools.cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
