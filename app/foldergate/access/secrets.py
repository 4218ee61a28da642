"""The names that are denied to everybody."""

from collections.abc import Sequence

from foldergate import globs
from foldergate.access.patterns import PathPatterns, folded, name_regex, segments
from foldergate.config.policy import DEFAULT_SECRETS, KEY_FILES
from foldergate.config.settings import Settings


class Secrets:
    """The default names and those that the configuration adds. Raises ValueError for a root that is all secret."""

    def __init__(self, settings: Settings) -> None:
        exemptions = [pattern for pattern in settings.secrets if pattern.startswith("!")]
        defaults = [pattern for pattern in DEFAULT_SECRETS if pattern != KEY_FILES]
        # These are kept apart so that a default exemption cannot undo a name that the configuration adds.
        self._defaults = _patterns([*defaults, *exemptions], settings)
        self._added = _patterns(settings.secrets, settings)
        self._keys = _patterns([KEY_FILES, *exemptions], settings)

    def covering(self, path: str) -> str | None:
        """The setting that makes `path` a secret, whatever it holds."""
        return self._defaults.covering(path) or self._added.covering(path)

    def may_be_key(self, path: str) -> bool:
        """Private keys and Keynote decks are both named `.key`. Only their content tells them apart."""
        return ".key" in folded(path) and self._keys.covering(path) is not None


def _patterns(listed: Sequence[str], settings: Settings) -> PathPatterns:
    named = [pattern for pattern in listed if not pattern.startswith("!")]
    exempt = [pattern[1:] for pattern in listed if pattern.startswith("!")]
    is_exempt = PathPatterns([(pattern, "exempt") for pattern in exempt], folded).covering
    labelled = [(p if p.startswith("/") else f"**/{p}", f"the secrets setting ({p})") for p in named]
    # A pattern may begin with a root's own folder, as ".config/gh" does when ~/.config is served.
    for name, root in settings.roots.items():
        top = root.path.name
        for pattern in named:
            for names in segments(folded(pattern)):
                if names and pattern[0] not in "/*" and name_regex(names[0]).fullmatch(folded(top)):
                    if len(names) > 1:
                        labelled.append(
                            ("/".join([globs.escape(name), *names[1:]]), f"the secrets setting ({pattern})")
                        )
                    elif not is_exempt(top):
                        raise ValueError(f"secrets: {pattern} denies all of {root.path}; serve another folder")
    return PathPatterns(labelled, folded, exempt)
