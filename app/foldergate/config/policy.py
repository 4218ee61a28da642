"""The settings that say who may do what, and how much. These reload while the server runs."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ByteSize, Field, PositiveInt, model_validator

from foldergate.config.values import KIB, MIB, Section, Size

Action = Literal["read", "write", "delete"]

# In a rule's path, this stands for the caller's own name.
USER = "{user}"
# Keynote gives its decks this ending too, and they are served.
KEY_FILES = "*.key"
# A pattern without a slash names a file or folder at any depth. A leading "!" exempts a name.
DEFAULT_SECRETS = (
    ".env{,~,.*,rc}",
    "*.env",
    "!.env*.{example,sample,template,dist}",
    "!*{example,sample,template}.env",
    "id_{rsa,dsa,ecdsa,ed25519}*",
    "!id_*.pub",
    "ssh_host_*_key",
    "*.{pem,p8,p12,pfx,ppk,jks,keystore,kdbx}",
    KEY_FILES,
    "*.{pem,key}{~,.bak,.old,.orig}",
    "*.tfstate{,.backup}",
    ".{ssh,aws,azure,gnupg,kube}",
    ".config/{gcloud,gh}",
    ".docker/config.json",
    ".cargo/credentials{,.toml}",
    ".{netrc,npmrc,pypirc,pgpass,htpasswd,git-credentials,vault-token}{,~,.bak}",
    ".{git,hg,svn}",
)


def _rule_path(pattern: str) -> str:
    if pattern.startswith("!"):
        raise ValueError(f"{pattern!r}: paths cannot be negated; add a rule with `deny` instead")
    if pattern.strip() not in (pattern, ""):
        raise ValueError(f"{pattern!r}: remove the space at its start or end, or write that as [ ]")
    if "\\" in pattern or ".." in pattern.split("/") or not pattern.strip():
        raise ValueError(f'{pattern!r}: write the path from the top with forward slashes, such as "docs/**"')
    return pattern


def _secret(pattern: str) -> str:
    if pattern.startswith("!") and ("/" in pattern or not pattern.strip("!*")):
        raise ValueError(f'{pattern!r}: an exemption is a name with no folder, such as "!test-*.pem"')
    return pattern


def _subject(entry: str) -> str:
    if not entry or entry != entry.strip() or ("*" in entry and entry != "*"):
        raise ValueError(f'{entry!r}: write "*", a user\'s name, "group:NAME" or "client:CLIENT_ID"')
    return entry


Secrets = tuple[Annotated[str, AfterValidator(_secret)], ...]
Subjects = tuple[Annotated[str, AfterValidator(_subject)], ...]


class Rule(Section):
    who: Subjects = Field(min_length=1)
    unless: Subjects = ()
    allow: tuple[Action, ...] = ()
    deny: tuple[Action, ...] = ()
    paths: tuple[Annotated[str, AfterValidator(_rule_path)], ...] = ()
    deny_tools: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _has_an_effect(self) -> Self:
        if not (self.allow or self.deny or self.deny_tools):
            raise ValueError("the rule does nothing; give it `allow`, `deny` or `deny_tools`")
        if (self.allow or self.deny) and not self.paths:
            raise ValueError('`allow` and `deny` need `paths`; ["**"] is everything')
        if self.paths and not (self.allow or self.deny):
            raise ValueError("`deny_tools` holds everywhere; remove `paths`, or add `allow` or `deny`")
        return self


class Limits(Section):
    requests_per_minute: PositiveInt = 600
    bytes_per_hour: Size = ByteSize(256 * MIB)
    concurrent_calls: PositiveInt = 16
    max_request_bytes: Size = ByteSize(4 * MIB)
    max_upload_bytes: Size = ByteSize(128 * MIB)
    max_result_bytes: Size = Field(default=ByteSize(32 * KIB), ge=KIB)
    call_timeout_seconds: float = Field(default=30, gt=0, le=3600)


class LimitOverride(Limits):
    who: Subjects = Field(min_length=1)


class LimitSettings(Limits):
    anonymous_requests_per_minute: PositiveInt = 600
    body_timeout_seconds: float = Field(default=10, gt=0)
    overrides: tuple[LimitOverride, ...] = ()
