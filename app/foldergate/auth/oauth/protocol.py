"""Our requests and clients, in the shapes that authlib takes."""

import hmac
from collections.abc import Mapping
from urllib.parse import urlsplit

from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import ClientMixin, OAuth2Payload, OAuth2Request
from starlette.datastructures import ImmutableMultiDict

from foldergate.access.record import CallRecord
from foldergate.auth import redirects
from foldergate.auth.clients import Client, scopes_within
from foldergate.auth.resource import is_our_resource
from foldergate.auth.tokens import hashed
from foldergate.config.auth import AuthSettings
from foldergate.config.settings import Settings
from foldergate.store.database import Store

Parameters = ImmutableMultiDict[str, str]


class OAuthClient(ClientMixin):
    def __init__(self, known: Client, auth: AuthSettings) -> None:
        self.known = known
        self._auth = auth

    def get_client_id(self) -> str:
        return self.known.id

    def get_default_redirect_uri(self) -> str | None:
        uris = self.known.redirect_uris
        return uris[0] if len(uris) == 1 and self.check_redirect_uri(uris[0]) else None

    def get_allowed_scope(self, scope: str | None) -> str:
        return " ".join(scopes_within(scope, self.known.scope))

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        if not redirects.is_acceptable(redirect_uri, self._auth):
            return False
        hosts = self._auth.redirect_hosts
        restricted = hosts and not self.known.is_operators and not redirects.is_on_device(redirect_uri)
        if restricted and urlsplit(redirect_uri).hostname not in hosts:
            return False
        return any(redirects.matches(redirect_uri, registered) for registered in self.known.redirect_uris)

    def check_client_secret(self, client_secret: str) -> bool:
        return hmac.compare_digest(self.known.secret_hash or "", hashed(client_secret))

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return (method == "none") == (self.known.secret_hash is None)

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code" and self.known.kind != "service"

    def check_grant_type(self, grant_type: str) -> bool:
        return (grant_type == "client_credentials") == (self.known.kind == "service")


class _Payload(OAuth2Payload):
    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters

    @property
    def data(self) -> Mapping[str, str]:
        return self._parameters

    @property
    def datalist(self) -> Mapping[str, list[str]]:
        return {name: self._parameters.getlist(name) for name in self._parameters}


class OAuthRequest(OAuth2Request[OAuthClient, str]):
    """One request, with the store that serves it and the record that it fills in."""

    def __init__(
        self, store: Store, settings: Settings, record: CallRecord, parameters: Parameters, authorization: str = ""
    ) -> None:
        # `serve` has insisted on TLS; the scheme that reaches us from the proxy says nothing.
        super().__init__("POST", "https://" + urlsplit(settings.base_url).netloc)
        self.headers = {"Authorization": authorization}
        self.payload = _Payload(parameters)
        self.store = store
        self.settings = settings
        self.record = record

    @property
    def form(self) -> Mapping[str, str]:
        return self.payload.data

    def check_resource(self) -> None:
        """RFC 8707. Our tokens work nowhere else, so a request that names no resource means this one."""
        for resource in filter(None, self.payload.datalist.get("resource", [])):
            if not is_our_resource(resource, self.settings):
                description = f"This server issues tokens only for {self.settings.connector_url}"
                raise OAuth2Error(description.encode("ascii", "replace").decode(), error="invalid_target")
