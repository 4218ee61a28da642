"""Who is calling, however they proved it."""

import re
from typing import NamedTuple

READ_SCOPE = "files:read"
WRITE_SCOPE = "files:write"
SCOPES = (READ_SCOPE, WRITE_SCOPE)
LOCAL_NAME = re.compile(r"\w[\w.@+-]{0,99}")


class Caller(NamedTuple):
    # "alice" for a local user, "PROVIDER:NAME" for a person from an identity provider, "client:ID" for a service.
    user: str
    client: str = ""
    scopes: frozenset[str] = frozenset(SCOPES)
    # The groups that an identity provider vouches for; None where it did not say.
    groups: frozenset[str] | None = frozenset()

    @property
    def is_service(self) -> bool:
        return self.user.startswith("client:")
