"""The search box of a folder's page: the ranked search that assistants use, within that folder."""

import re
from typing import NamedTuple

from foldergate.workspace.results import Answer
from foldergate.workspace.view import View

_SNIPPET_LINES = 3
_WORD = re.compile(r"\w+")
# In a question of several words, those that are shorter are mostly "the" and "how".
_SHORTEST_WORD = 4
_MARKUP = re.compile(r"^(--- .* ---$|#+ )", re.MULTILINE)
_FILTER = re.compile(r"(?<!\S)(-|(in|type|after|before):)\S+")
_QUOTES = re.compile('["“”„«»]')


class Results(NamedTuple):
    answer: Answer
    folder: str  # that was searched
    words: frozenset[str]

    def snippet(self, text: str) -> list[tuple[str, bool]]:
        """The few lines that have most of the question's words, in pieces that say whether they are such a word."""
        lines = [line for line in _MARKUP.sub("", text).split("\n") if line.strip()]
        scores = [len(self.words.intersection(_WORD.findall(line.casefold()))) for line in lines]
        best = sorted(range(len(lines)), key=lambda index: -scores[index])[:_SNIPPET_LINES]
        shown = "\n".join(lines[index] for index in sorted(best))
        return [(piece, piece.casefold() in self.words) for piece in re.split(r"(\w+)", shown)]


def results_of(view: View, folder: str, question: str) -> Results:
    if _QUOTES.search(folder):  # a filter cannot name it
        folder = ""
    answer = view.ask(f'in:"{folder}" {question}' if folder else question)
    view.note_shown([finding.path for finding in answer.findings])
    words = frozenset(_WORD.findall(_FILTER.sub("", question).casefold()))
    return Results(answer, folder, frozenset(word for word in words if len(word) >= _SHORTEST_WORD) or words)
