"""Where an authorization code may be sent."""

import re
from urllib.parse import urlsplit

from foldergate.config.auth import AuthSettings

_LONGEST = 500
# Stricter than any URL parser, so that we and the browser cannot disagree about the host.
_REST = r"""(?::(?P<port>[0-9]{1,5}))?(?P<rest>[/?][A-Za-z0-9._~!$&'()*+,;=:@/?%|\[\]-]*)?"""
_HTTPS = re.compile(r"https://(?:[A-Za-z0-9_.-]+|\[[0-9A-Fa-f:]+\])" + _REST)
_LOOPBACK = re.compile(r"http://(?P<host>localhost|127\.0\.0\.1|\[::1\])" + _REST)


def is_acceptable(uri: str, auth: AuthSettings) -> bool:
    """HTTPS, plain HTTP on the user's own machine, or the exact URI of a listed application."""
    match = len(uri) <= _LONGEST and (_HTTPS.fullmatch(uri) or _LOOPBACK.fullmatch(uri))
    if not match:
        return uri in auth.app_redirect_uris
    try:
        return urlsplit(uri).port != 0
    except ValueError:
        return False


def explain_refusal(uri: str) -> str:
    return (
        f"The redirect URI {uri[:200]} is not allowed. It must be https://, or http:// on localhost, 127.0.0.1 or "
        "[::1], with no user name or fragment; or be listed in the setting auth.app_redirect_uris."
    )


def is_on_device(uri: str) -> bool:
    """Whether an acceptable URI leads to a program on the user's own machine."""
    return not uri.startswith("https://")


def matches(asked: str, registered: str) -> bool:
    """Exactly; but a program on the user's machine listens on whichever port is free (RFC 8252, section 7.3)."""
    one, other = _LOOPBACK.fullmatch(asked), _LOOPBACK.fullmatch(registered)
    if one and other:
        return (one["host"], one["rest"] or "/") == (other["host"], other["rest"] or "/")
    return asked == registered
