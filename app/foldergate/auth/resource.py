"""The names under which clients know this server."""

from urllib.parse import urlsplit

from foldergate.config.settings import Settings

# No other site can make a browser send one of these names.
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")


def own_origins(settings: Settings) -> list[str]:
    """The public URL and, for a server on loopback, its other spellings."""
    public = urlsplit(settings.base_url)
    port = f":{public.port}" if public.port else ""
    return [settings.base_url, *(f"{public.scheme}://{name}{port}" for name in LOOPBACK_HOSTS if settings.is_local)]


def is_our_resource(url: str, settings: Settings) -> bool:
    """Clients differ in letter case, default ports and trailing slashes, and some name the whole site."""
    origin = url.removesuffix("/").removesuffix("/mcp").lower()
    origin = origin.removesuffix(":443" if origin.startswith("https:") else ":80")
    return origin in own_origins(settings)
