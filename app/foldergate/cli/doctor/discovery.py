"""The checks that need no token: what a client meets on its way to signing in."""

import re
from typing import Any

import httpx2

from foldergate.cli.doctor.report import Doubt, Problem, Report, Skipped
from foldergate.cli.doctor.target import Target, is_protected, json_object, unexpected

_RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
_SERVER_METADATA = ("/.well-known/oauth-authorization-server", "/.well-known/openid-configuration")
_STRANGER = "doctor.invalid"


class Discovery:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._issuer = ""

    def run(self, report: Report) -> bool:
        """Whether the server answers as Foldergate does, so that it may be sent a token."""
        if not (report.check("connection", self._connection) and report.check("challenge", self._challenge)):
            return False
        report.check("redirects", self._redirects)
        if report.check("resource metadata", self._resource_metadata):
            report.check("sign-in metadata", self._server_metadata)
        report.check("foreign Host", self._foreign_host)
        report.check("foreign Origin", self._foreign_origin)
        report.check("readiness", self._readiness)
        return True

    def _connection(self) -> str:
        self._target.get(f"{self._target.origin}/healthz")
        is_tls = self._target.origin.startswith("https:")
        return "HTTPS with a trusted certificate" if is_tls else "plain HTTP, which only this machine can use"

    def _challenge(self) -> str:
        response = self._target.post("tools/list")
        if "result" in json_object(response):
            raise Problem(
                "A request with no token was answered.",
                "Foldergate never does that. Stop the proxy from adding a token of its own or caching answers.",
            )
        if response.status_code != 401:
            raise unexpected(response, "401")
        pointer = re.search(r'resource_metadata="([^"]*)"', response.headers.get("www-authenticate", ""))
        if not pointer:
            raise Problem(
                "The 401 has no Bearer challenge, so clients cannot start to sign in.",
                "Make the proxy pass the WWW-Authenticate header on, and turn off its own authentication.",
            )
        if not pointer[1].startswith(f"{self._target.origin}/"):
            raise self._wrong_public_url(pointer[1].partition(_RESOURCE_METADATA)[0])
        return "401 that points to the resource metadata"

    def _wrong_public_url(self, advertised: object) -> Problem:
        return Problem(
            f"The server calls itself {advertised}, and clients refuse a URL that differs from theirs.",
            f'Set public_url = "{self._target.origin}", or give clients the URL that the server advertises.',
        )

    def _redirects(self) -> str:
        response = self._target.post("tools/list", suffix="/")
        if response.status_code != 401:
            raise unexpected(response, "401")
        return "/mcp and /mcp/ both answer directly"

    def _resource_metadata(self) -> str:
        for suffix in ("/mcp", ""):
            document = _document(self._target.get(self._target.origin + _RESOURCE_METADATA + suffix))
            if document.get("resource") != self._target.url:
                raise self._wrong_public_url(document.get("resource"))
        match document.get("authorization_servers"):
            case [str(issuer), *_]:
                self._issuer = issuer
                return f"sign-in is at {issuer}"
        raise Problem("It names no authorization server.", "Stop the proxy from serving metadata of its own.")

    def _server_metadata(self) -> str:
        origin, path = re.findall(r"^((?:\w+://)?[^/]*)(.*?)/?$", self._issuer, re.DOTALL)[0]
        # RFC 8414 puts the issuer's path last; OpenID Connect puts it first.
        places = [origin + name + path for name in _SERVER_METADATA] + [origin + path + _SERVER_METADATA[1]]
        responses = [self._target.get(place) for place in dict.fromkeys(places)]
        document = _document(next((response for response in responses if response.is_success), responses[0]))
        if document.get("issuer") != self._issuer:
            raise Problem(
                f"Its issuer is {document.get('issuer')}, not {self._issuer}.",
                "The two must agree to the character, a final slash included. Give all replicas one configuration.",
            )
        for key in ("authorization_endpoint", "token_endpoint"):
            if not is_protected(document.get(key)):
                raise Problem(f"Its {key} is not an HTTPS URL.", "Give the authorization server its https:// URL.")
        if "S256" not in str(document.get("code_challenge_methods_supported")):
            raise Problem("It does not offer PKCE, so clients refuse it.", "Turn on PKCE with S256 at the issuer.")
        if not (document.get("registration_endpoint") or document.get("client_id_metadata_document_supported")):
            raise Doubt(
                "Clients cannot register themselves.",
                "Allow registration or client ID metadata documents, or give each user a client ID to type in.",
            )
        return "PKCE, and clients can register"

    def _foreign_host(self) -> str:
        response = self._target.get(self._target.origin + _RESOURCE_METADATA, {"Host": _STRANGER})
        if "resource" in json_object(response):
            raise Doubt(
                "A request for another host name was served, so the defence against DNS rebinding is off.",
                "Make the proxy pass the Host header on unchanged, or serve only this host name.",
            )
        return "not served"

    def _foreign_origin(self) -> str:
        response = self._target.post("tools/list", headers={"Origin": f"https://{_STRANGER}"})
        if response.status_code != 403:
            raise unexpected(response, "403", "Make the proxy pass the Origin header on.")
        return "refused"

    def _readiness(self) -> str:
        response = self._target.get(f"{self._target.origin}/readyz")
        match json_object(response):
            case {"status": "ok"}:
                return "the store and the roots are usable"
            case {"failing": list(parts)}:
                raise Problem(
                    f"The server cannot use its {' and '.join(map(str, parts))}.",
                    "Check that the served folders are mounted and the database is up with free space.",
                )
        raise Skipped(f"/readyz is not passed on (HTTP {response.status_code}); clients do not need it")


def _document(response: httpx2.Response) -> dict[str, Any]:
    if not (response.is_success and (document := json_object(response))):
        fix = "Make the proxy pass /.well-known/ on; a rule for dot files or certificates may be catching it."
        raise unexpected(response, "a JSON document", fix)
    return document
