"""Clients known by a metadata document. Every document is on a loopback server that this module starts."""

import datetime
import json
import ssl
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from joserfc import jwk

from foldergate.auth.fetching import is_public
from foldergate.store.tables.oauth import clients
from tests.support.oauth import CALLBACK, App, Browser, add_user, text_of
from tests.support.site import ALLOW_ALL


class Publisher(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.connections, self.over = {}, 0, threading.Event()
        key, name = jwk.ECKey.generate_key("P-256"), x509.Name.from_rfc4514_string("CN=localhost")
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(name, name, key.public_key, 1, now - day, now + day)
        builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
        certificate = builder.sign(key.private_key, hashes.SHA256())
        self.pem = folder / "publisher.pem"
        self.pem.write_bytes(certificate.public_bytes(serialization.Encoding.PEM) + key.as_pem(private=True))
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(self.pem)

    def get_request(self):
        connection, address = super().get_request()
        self.connections += 1
        return self._tls.wrap_socket(connection, server_side=True), address

    def publish(self, host="localhost", status=200, headers=None, body=None, **changes):
        """A new document's URL. A status of None never finishes the answer."""
        path = f"/client{len(self.pages)}.json"
        url = f"https://{host}:{self.server_port}{path}"
        usual = {"client_id": url, "client_name": "Published", "redirect_uris": ["http://127.0.0.1/callback"]}
        self.pages[path] = status, headers or {}, body or json.dumps(usual | changes).encode()
        return url


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.server.pages[self.path]
        with suppress(OSError):
            self.send_response_only(status or 200)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
            while status is None and not self.server.over.wait(0.5):
                self.wfile.write(b" ")


@pytest.fixture(scope="module")
def publisher(tmp_path_factory):
    with Publisher(tmp_path_factory.mktemp("publisher")) as publisher:
        threading.Thread(target=publisher.serve_forever).start()
        yield publisher
        publisher.over.set()
        publisher.shutdown()


@pytest.fixture(scope="module")
def server(shared_site, publisher):
    shared_site.write({"a.txt": "hello\n"}).configure(ALLOW_ALL + '[auth]\nprivate_document_hosts = ["localhost"]')
    add_user(shared_site, "alice")
    return shared_site.serve(env={"SSL_CERT_FILE": str(publisher.pem)})


def test_a_client_known_only_by_its_document_connects_and_is_fetched_once(server, publisher, stranger):
    # ChatGPT's document prefers a method that we do not offer.
    methods = {"token_endpoint_auth_methods_supported": ["none", "private_key_jwt"]}
    app = App(stranger, publisher.publish(token_endpoint_auth_method="private_key_jwt", **methods))
    before = publisher.connections
    page = stranger.get(app.url())
    assert (page.url.path, publisher.connections) == ("/sign-in", before)
    assert "published by localhost" in text_of(stranger.sign_in("alice", page=page))
    tokens = app.refresh(app.connect()["refresh_token"]).json()
    assert "hello" in server.client(token=tokens["access_token"]).ok("read_file", file_path="a.txt")
    assert publisher.connections == before + 1
    assert stranger.get(app.url(redirect_uri=CALLBACK + "2")).status_code == 400


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"client_id": "https://claude.ai/oauth/claude-code-client-metadata"}, "not its own URL"),
        ({"redirect_uris": ["javascript:alert(1)"]}, "is not allowed"),
        ({"token_endpoint_auth_method": "client_secret_basic"}, "shared secret"),
        ({"padding": "x" * 20_000}, "over 16384 bytes"),
        ({"body": b"<html>"}, "Invalid JSON"),
        ({"status": 404}, "HTTP 404"),
        ({"status": 302, "headers": {"Location": "/client0.json"}}, "HTTP 302"),
        ({"status": None}, "within 5 s"),
    ],
)
def test_a_bad_document_is_refused_with_the_cause(alice, publisher, document, cause):
    page = alice.get(App(alice, publisher.publish(**document)).url())
    assert (page.status_code, cause in text_of(page)) == (400, True), text_of(page)


@pytest.mark.parametrize(
    "methods",
    [
        {"token_endpoint_auth_method": "private_key_jwt"},
        {"token_endpoint_auth_method": "tls_client_auth"},
        {"token_endpoint_auth_method": "client_secret_jwt"},
        {"token_endpoint_auth_methods_supported": ["private_key_jwt"]},
    ],
)
def test_a_client_that_insists_on_authenticating_is_not_taken_for_a_public_one(alice, publisher, methods):
    app = App(alice, publisher.publish(**methods))
    page = alice.get(app.url())
    assert (page.status_code, "invalid_client" in text_of(page)) == (400, True), text_of(page)
    assert app.exchange("a code").json()["error"] == "invalid_client"
    registration = alice.http.post("/register", json={"redirect_uris": [CALLBACK]} | methods)
    assert (registration.status_code, registration.json()["error"]) == (400, "invalid_client_metadata")


def test_once_a_document_is_seen_to_insist_its_refresh_tokens_stop(server, alice, publisher):
    app = App(alice, publisher.publish())
    refresh_token = app.connect()["refresh_token"]
    path = urlsplit(app.id).path
    document = json.loads(publisher.pages[path][2]) | {"token_endpoint_auth_method": "private_key_jwt"}
    publisher.pages[path] = 200, {}, json.dumps(document).encode()
    with server.site.store().write() as connection:
        connection.execute(clients.update().where(clients.c.id == app.id).values(described_at=0))
    assert alice.get(app.url()).status_code == 400
    assert app.refresh(refresh_token).json()["error"] == "invalid_client"


def test_the_last_good_copy_serves_for_a_week_while_its_host_turns_the_server_away(server, alice, publisher):
    def opened(app, status, days_later=0):
        publisher.pages[urlsplit(app.id).path] = status, {}, b"<html>" * 9000
        with server.site.store().write() as connection:
            older = clients.c.described_at - days_later * 86_400
            connection.execute(clients.update().where(clients.c.id == app.id).values(described_at=older))
        return alice.get(app.url())

    blocked, withdrawn = App(alice, publisher.publish()), App(alice, publisher.publish())
    blocked.connect()
    withdrawn.connect()
    assert [opened(blocked, status, 3).status_code for status in (503, 403)] == [200, 200]
    assert blocked.connect()["access_token"]
    assert "HTTP 403. If this lasts, whoever runs this server can set client_documents = false" in text_of(
        opened(blocked, 403, 2)
    )
    assert [opened(withdrawn, status, 1).status_code for status in (404, 403)] == [400, 400]


@pytest.mark.parametrize("host", ["127.0.0.1", "127.1", "2130706433", "[::ffff:7f00:1]"])
def test_a_host_that_is_not_public_gets_no_connection(alice, publisher, host):
    before = publisher.connections
    assert "no public address" in text_of(alice.get(App(alice, publisher.publish(host)).url()))
    assert publisher.connections == before


def test_a_certificate_that_is_not_trusted_is_refused(site, publisher):
    server = site.configure('[auth]\nprivate_document_hosts = ["localhost"]').serve()
    with closing(Browser.signed_in(server, "alice")) as browser:
        assert "the connection failed" in text_of(browser.get(App(browser, publisher.publish()).url()))


def test_only_addresses_of_the_open_internet_count_as_public():
    """Values only: nothing is sent."""
    private = (
        "0.0.0.0 10.1.2.3 100.100.100.200 127.0.0.1 168.63.129.16 169.254.169.254 172.16.0.1 192.0.0.192 192.168.1.1 "
        "198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 "
        "2002:a00:1:: 2001::1 fd00:ec2::254 fe80::1 fec0::1 ff0e::1"
    )
    public = ["160.79.104.10", "2607:6bc0::10", "64:ff9b::160.79.104.10"]
    assert [text for text in private.split() + public if is_public(ip_address(text))] == public
