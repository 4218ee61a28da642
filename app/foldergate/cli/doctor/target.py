"""The deployment under test, and the failures that any request to it can meet."""

import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import httpx2

from foldergate.cli.doctor.report import Problem
from foldergate.config.values import is_loopback
from foldergate.errors import SetupError

MODERN = "2026-07-28"
LEGACY = "2025-11-25"
PASS_ALL = "Make the proxy pass every path on this host to Foldergate, unchanged."

# By OpenSSL's code for the fault.
_CERTIFICATE_FIXES = {
    10: "Renew the certificate.",
    62: "Use a certificate that names this host.",
    64: "Use a certificate that names this address.",
}
_UNTRUSTED_FIX = (
    "Serve the full chain of a certificate from a public authority; hosted assistants trust no other. "
    "To check against a private authority, pass --ca-file."
)


class Target:
    def __init__(self, url: str, ca_file: Path | None, timeout: float) -> None:
        try:
            parts = httpx2.URL(url if "://" in url else f"https://{url}")
            verify = ssl.create_default_context(cafile=ca_file) if ca_file else True
        except httpx2.InvalidURL as error:
            raise SetupError(f"That is not a URL: {error}.") from None
        except ssl.SSLError:
            raise SetupError(f"{ca_file} holds no certificate in PEM form.") from None
        is_plain = parts.host and not (parts.userinfo or parts.query) and parts.path.rstrip("/") in ("", "/mcp")
        if parts.scheme not in ("http", "https") or not is_plain:
            raise SetupError("Give the connector URL, such as https://files.example.com/mcp. Its path is always /mcp.")
        self.origin = f"{parts.scheme}://{parts.netloc.decode()}"
        self.url = f"{self.origin}/mcp"
        # Redirects are never followed, and only HTTPS may use the user's proxy: nobody else may see the token.
        self.http = httpx2.Client(verify=verify, timeout=timeout, trust_env=parts.scheme == "https")

    def get(self, url: str, headers: Mapping[str, str] | None = None) -> httpx2.Response:
        return self._send("GET", url, headers=headers)

    def post(
        self,
        method: str,
        params: Mapping[str, Any] | None = None,
        *,
        era: str = LEGACY,
        headers: Mapping[str, str] | None = None,
        suffix: str = "",
    ) -> httpx2.Response:
        params = dict(params or {})
        sent = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": era, **(headers or {})}
        if era == MODERN:
            sent["Mcp-Method"] = method
            if "name" in params:
                sent["Mcp-Name"] = params["name"]
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": era,
                "io.modelcontextprotocol/clientCapabilities": {},
            }
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self._send("POST", self.url + suffix, headers=sent, json=message)

    def _send(self, method: str, url: str, **options: Any) -> httpx2.Response:
        if not is_protected(url):
            raise Problem(
                f"{url} is not HTTPS, so tokens and files would cross the network in the clear.",
                "Put a TLS proxy in front, set public_url to its https:// URL, and use that.",
            )
        try:
            return self.http.request(method, url, **options)
        except httpx2.TimeoutException:
            fix = "Check the firewall, and that the server is not stuck or overloaded."
            raise Problem(f"{url} did not answer in time.", fix) from None
        except httpx2.RequestError as error:
            raise _unreachable(url, error) from None


def is_protected(url: object) -> bool:
    try:
        parts = httpx2.URL(str(url))
    except httpx2.InvalidURL:
        return False
    return parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.host))


def _unreachable(url: str, error: BaseException) -> Problem:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        fix = _CERTIFICATE_FIXES.get(cause.verify_code, _UNTRUSTED_FIX)
        return Problem(f"The certificate is not accepted: {cause.verify_message}", fix)
    if isinstance(error, httpx2.ConnectError) and cause:
        fix = "Foldergate itself speaks plain HTTP. Use the address of a TLS proxy with a certificate for this host."
        return Problem(f"The TLS handshake failed: {cause}", fix)
    fix = "Check the host name, its DNS record and the port, and that the server and its proxy are running."
    return Problem(f"Cannot reach {url}: {error}", fix)


def json_object(response: httpx2.Response) -> dict[str, Any]:
    try:
        value = response.json()
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def unexpected(response: httpx2.Response, wanted: str, fix: str = PASS_ALL) -> Problem:
    """Why `response` came instead of what was `wanted`. `fix` applies where its status says nothing more."""
    path, status = response.url.path, response.status_code
    if 300 <= status < 400:
        return Problem(
            f"{path} redirects to {response.headers.get('location', 'nowhere').partition('?')[0]}.",
            "Clients drop the body or the token at a redirect. Use the final URL, and turn off the proxy's "
            "redirects, added slashes and sign-in page for this host.",
        )
    if status == 421:
        return Problem(
            "The server refuses the Host header that reaches it.",
            "Set public_url to the URL that clients use, and make the proxy pass the Host header on.",
        )
    if status == 429:
        return Problem("This caller is over a limit.", "Try again in a minute, or raise the limit under [limits].")
    if json_object(response).get("error") == "temporarily_unavailable":
        return Problem("The server cannot use its database.", "Check the database and the free space on its disk.")
    if status in (502, 503, 504):
        fix = "Check that Foldergate is running and ready, and that the proxy has its host and port."
        return Problem(f"The proxy cannot reach Foldergate (HTTP {status}).", fix)
    return Problem(f"{path} answered HTTP {status} instead of {wanted}.", fix)
