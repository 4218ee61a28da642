"""Values that are kept for a moment, in a cookie or the store, and that only the holder of a secret can read."""

import hmac
from typing import Any

import orjson
from joserfc import jwe, jwk
from joserfc.errors import JoseError

from foldergate.store.database import Store


def seal(store: Store, secret: str, value: Any) -> str:
    return jwe.encrypt_compact({"alg": "dir", "enc": "A256GCM"}, orjson.dumps(value), _key(store, secret))


def unseal(store: Store, secret: str, sealed: str) -> Any:
    """None unless `sealed` was made with this secret."""
    try:
        opened = jwe.decrypt_compact(sealed, _key(store, secret), algorithms=["dir", "A256GCM"])
        return orjson.loads(opened.plaintext or b"null")
    except (JoseError, ValueError, TypeError, KeyError):
        return None


def _key(store: Store, secret: str) -> jwk.OctKey:
    return jwk.OctKey.import_key(hmac.digest(store.key.derive("sealing"), secret.encode(), "sha256"))
