"""The secret key, which lives outside the database."""

import hashlib
import hmac
import secrets
from pathlib import Path

from foldergate.errors import SetupError

_SHORTEST = 32


class Key:
    def __init__(self, path: Path) -> None:
        try:
            self._secret = path.read_bytes().strip()
        except OSError as error:
            raise SetupError(f"Cannot read the secret key {path}: {error.strerror}. Restore that file.") from None
        if len(self._secret) < _SHORTEST:
            raise SetupError(f"The secret key in {path} is too short. Make one with `openssl rand -hex 32`.")

    def derive(self, purpose: str) -> bytes:
        """A key for one purpose, from which no other can be worked out."""
        return hmac.digest(self._secret, purpose.encode(), hashlib.sha256)


def new_key() -> bytes:
    return secrets.token_hex(32).encode() + b"\n"
