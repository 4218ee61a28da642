"""Clients whose ID is the HTTPS URL of a document that describes them."""

import re
import time
from urllib.parse import unquote, urlsplit

import httpx2
import structlog
from anyio import to_thread

from foldergate.access.record import printable
from foldergate.access.usage import Budget, UsageCounter
from foldergate.auth import redirects
from foldergate.auth.clients import Client, find_client, save_client
from foldergate.auth.fetching import FetchFailed, NoAnswer, fetch_from_stranger
from foldergate.auth.registration import ClientMetadata, parse_metadata
from foldergate.auth.throttle import Throttle
from foldergate.config.auth import AuthSettings
from foldergate.errors import Refusal
from foldergate.store.database import Store
from foldergate.store.tables.oauth import clients

log = structlog.get_logger()

_LARGEST = 16 * 1024
_FRESH_SECONDS = 600
# How long the last good copy serves while its host is down or turns this server away.
_OUTAGE_SECONDS = 7 * 86_400
_REMEDY = (
    "If this lasts, whoever runs this server can set client_documents = false under [auth], so that clients register "
    "instead, or give you a client ID from `foldergate client add`."
)
_FETCHES = Throttle("client documents fetched in a minute", Budget(30))


def is_document_url(client_id: str, auth: AuthSettings) -> bool:
    if not (auth.client_documents and client_id.startswith("https://") and redirects.is_acceptable(client_id, auth)):
        return False
    path = unquote(urlsplit(client_id).path)
    return bool(path.strip("/")) and not re.search(r"/\.\.?(/|$)", path)


async def load_document(store: Store, counter: UsageCounter, auth: AuthSettings, url: str, user: str) -> None:
    """Bring the stored client up to date. Only a person who has signed in can make the server fetch anything."""
    known = await to_thread.run_sync(find_client, store, url)
    if known is not None and known.described_at > time.time() - _FRESH_SECONDS:
        return
    await to_thread.run_sync(_FETCHES.take, counter, user)
    try:
        may_be_private = urlsplit(url).hostname in auth.private_document_hosts
        metadata = parse_metadata(await fetch_from_stranger(url, _LARGEST, may_be_private=may_be_private))
        if problem := _authentication_problem(metadata):
            # A copy from before the document said so would go on getting tokens with no authentication.
            await to_thread.run_sync(_forget, store, url)
            raise Refusal(f"{problem} (invalid_client)")
        client = _described(url, metadata, auth)
    except NoAnswer as error:
        if known is None or known.described_at < time.time() - _OUTAGE_SECONDS:
            raise _unusable(url, f"{error}. {_REMEDY}") from None
        log.warning("using the stored copy of a client's document", client=url, problem=str(error))
        return
    except (FetchFailed, Refusal, httpx2.InvalidURL) as error:
        if known is not None:
            await to_thread.run_sync(_outdate, store, url)
        raise _unusable(url, str(error)) from None

    def save() -> None:
        with store.write() as connection:
            save_client(store, connection, client)

    await to_thread.run_sync(save)


def _authentication_problem(metadata: ClientMetadata) -> str | None:
    """A client with a document can use only the method "none" here. ChatGPT prefers another, but lists both."""
    methods = metadata.auth_methods("none")
    if (metadata.token_endpoint_auth_method or "").startswith("client_secret"):
        return "a client with a public document cannot have a shared secret"
    if "none" not in methods:
        return f"it must authenticate by {printable(methods[0][:40])}, which this server does not offer"
    return None


def _unusable(url: str, cause: str) -> Refusal:
    message = f"The client's metadata document {url} cannot be used: {cause.rstrip('.')}."
    return Refusal(message, "unusable client document")


def _outdate(store: Store, url: str) -> None:
    """A document that its publisher has withdrawn must not come back during a later outage."""
    with store.write() as connection:
        connection.execute(clients.update().where(clients.c.id == url).values(described_at=0))


def _forget(store: Store, url: str) -> None:
    with store.write() as connection:
        connection.execute(clients.delete().where(clients.c.id == url))


def _described(url: str, metadata: ClientMetadata, auth: AuthSettings) -> Client:
    if metadata.client_id != url:
        raise Refusal("its client_id is not its own URL")
    if not metadata.client_name:
        raise Refusal("it has no client_name")
    uris = [uri for uri in metadata.redirect_uris if redirects.is_acceptable(uri, auth)]
    if not uris:
        raise Refusal(redirects.explain_refusal(metadata.redirect_uris[0]))
    return Client(url, "document", metadata.name, uris)
