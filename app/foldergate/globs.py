"""The one language of wildcards: for rules, secrets, the globs that callers pass to tools, and .gitignore files.

No pattern can make a match take more than (length of pattern) x (length of path) steps: every star commits to the
first place where the rest of its piece fits, which is always as good as any later one.
"""

import re
import unicodedata

import bracex

from foldergate.errors import Refusal

MAX_GLOB_LENGTH = 1024
MAX_ALTERNATIVES = 1000
_MAX_EXPANDED_LENGTH = 64 * 1024

_NAMED_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_TOKEN = re.compile(r"\*+|\\.|\[[!^]?+\]?+(?:\[:\w{0,16}:\]|\\.|[^\]\\])*+\]|.", re.DOTALL)
_CLASS_MEMBER = re.compile(r"\[:(\w{0,16}):\]|(\\.|.)(?:-(\\.|.))?", re.DOTALL)


def expand(glob: str) -> list[str]:
    """Every alternative of braces such as `{a,b}` and `{2020..2026}`. Raises ValueError if there are too many."""
    try:
        alternatives: list[str] = bracex.expand(glob, keep_escapes=True, limit=MAX_ALTERNATIVES)
    except (bracex.ExpansionLimitException, RecursionError):
        raise ValueError(f"its braces give over {MAX_ALTERNATIVES} alternatives, or nest too deeply") from None
    return alternatives


def escape_open_brackets(glob: str) -> str:
    """Make each [ that is never closed part of a name. A rule needs this, since its paths take no backslash."""
    return "".join(r"\[" if token == "[" else token for token in _TOKEN.findall(glob))


def escape(text: str) -> str:
    """A glob that matches only `text`, inside braces too."""
    return re.sub(r"[\\*?\[\]{},!]", r"\\\g<0>", text)


def has_wildcard(glob: str) -> bool:
    return not set(glob).isdisjoint("*?[\\")


def translate(pattern: str) -> str:
    """A regular expression that fully matches the paths that `pattern` does, by git's rules for wildcards.

    Raises ValueError, naming the cause, for a malformed pattern.
    """
    segments: list[list[str]] = [[]]
    for token in (found[0] for found in _TOKEN.finditer(pattern)):
        if token == "[":
            raise ValueError("a [ is never closed")
        if token in ("/", "\\/"):
            segments.append([])
        else:
            segments[-1].append(token)

    runs: list[list[str]] = [[]]  # the stretches of plain segments between one ** and the next
    for segment in segments:
        if len(segment) == 1 and segment[0].startswith("**"):
            runs.append([])
        else:
            runs[-1].append(_segment(segment))
    if len(runs) == 1:
        return "/".join(runs[0])
    first, *middle, last = runs
    return (
        "".join(f"{segment}/" for segment in first)
        + "".join(f"(?>(?:[^/]++/)*?{'/'.join(run)}/)" for run in middle if run)
        + ("(?:[^/]++/)*" + "/".join(last) if last else "(?s:.++)")
    )


def _segment(tokens: list[str]) -> str:
    pieces = [""]  # the stretches between one * and the next
    for token in tokens:
        if token.startswith("*"):
            pieces.append("")
        else:
            pieces[-1] += _character(token)
    if len(pieces) == 1:
        return pieces[0]
    first, *middle, last = pieces
    return "(?>" + first + "".join(f"(?>[^/]*?{piece})" for piece in middle) + f"[^/]*{last}(?![^/]))"


def _character(token: str) -> str:
    if token == "?":
        return "[^/]"
    if token == "\\":
        raise ValueError("it ends in a backslash")
    if not token.startswith("["):
        return re.escape(token[-1])
    negated = token[1] in "!^"
    members = ""
    for member in _CLASS_MEMBER.finditer(token[1 + negated : -1]):
        name, low, high = member.groups()
        if name is not None:
            if name not in _NAMED_CLASSES:
                raise ValueError(f"there is no class [:{name}:]")
            members += _NAMED_CLASSES[name]
        elif high and high[-1] >= low[-1]:
            members += f"{re.escape(low[-1])}-{re.escape(high[-1])}"
        else:
            members += re.escape(low[-1])
    return f"(?!/)[{'^' * negated}{members}]"


class Glob:
    """A caller's glob.

    Without a slash it matches the base name at any depth; with one, the whole path. `**` crosses folders, braces give
    alternatives, a trailing slash means everything under such a folder, and a leading `!` selects all but the matches
    and what lies under them. Dot files are not special, and Unicode form does not matter.
    """

    def __init__(self, pattern: str, folder: str = "", *, ignore_case: bool = False) -> None:
        """A glob with a slash may start at `folder` as well as at the top."""
        if len(pattern) > MAX_GLOB_LENGTH:
            raise Refusal(f"The glob is longer than {MAX_GLOB_LENGTH} characters.")
        self.ignore_case = ignore_case
        self.negated = pattern.startswith("!")
        body = unicodedata.normalize("NFC", pattern.removeprefix("!"))
        try:
            self.alternatives = [_anchored(one) for one in expand(body)]
            if sum(map(len, self.alternatives)) > _MAX_EXPANDED_LENGTH:
                raise ValueError("its braces make it too long")
            source = "|".join(translate(one) for one in self.alternatives)
        except ValueError as error:
            raise Refusal(f"The glob is not valid: {error}. Put \\ before a sign that is part of the name.") from None
        start = f"(?:{re.escape(unicodedata.normalize('NFC', folder))}/)?" if folder else ""
        end = r"(?![^/])" if self.negated else r"\Z"
        self._match = re.compile(f"{start}(?:{source}){end}", re.IGNORECASE if ignore_case else 0).match

    def matches(self, path: str) -> bool:
        """Whether the glob selects `path`, which is relative and slash-separated."""
        return (self._match(unicodedata.normalize("NFC", path)) is None) is self.negated


def plain_pieces(alternative: str) -> list[str]:
    """The texts between the wildcards, each of which a matching path holds. It ends with the last, which may be ""."""
    pieces = [""]
    for token in _TOKEN.findall(alternative.replace("**/", "**")):
        if token[0] in "*?[":
            pieces.append("")
        else:
            pieces[-1] += token[-1]
    return pieces


def _anchored(glob: str) -> str:
    """The same glob, spelled out from the top."""
    start = "" if "/" in glob.rstrip("/") else "**/"
    end = "**" if glob.endswith("/") else ""
    return start + glob.removeprefix("./").lstrip("/") + end
