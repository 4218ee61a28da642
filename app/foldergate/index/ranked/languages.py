"""Word forms and stop words, and which language a text is in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

ENGLISH = "english"
LANGUAGES = (
    *(ENGLISH, "german", "french", "spanish", "italian", "portuguese", "dutch"),
    *("swedish", "danish", "norwegian", "finnish", "hungarian"),
)
_MOST_LANGUAGES = 6
_LIKELY_SHARE = 0.6  # of the stop words of the likeliest language
_FEW_STOP_WORDS = 2
_SHORT_TEXT = 40  # words

# tantivy's English list has only 33 words, and lacks those that questions are made of.
_ENGLISH_STOP_WORDS = """
    a about after all also am an and any are as at be because been before being between both but by can could did do
    does doing each for from had has have having he her here him his how i if in into is it its just many me might much
    must my no not of on or our ours please s she should so some such t than that the their them then there these they
    this those through to too was we were what when where whether which while who whom whose why will with would you
    your
"""
_ENGLISH_STOPS = frozenset(_ENGLISH_STOP_WORDS.split())
_CYRILLIC, _GREEK = re.compile("[а-яё]"), re.compile("[α-ω]{2}")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ı": "i", "ß": "ss", "ς": "σ"})


def stems(word: str, language: str) -> set[str]:
    """The forms under which a word in lower case is indexed and looked up. None has an accent.

    Stemmers need the accents, but people leave them out, so a word that has one is stemmed both ways.
    """
    if word.isascii():
        return {_stemmer(language).analyze(word)[0]}
    stemmer = _stemmer("russian" if _CYRILLIC.match(word) else "greek" if _GREEK.search(word) else language)
    return {_without_accents(stemmer.analyze(form)[0]) for form in (word, _without_accents(word) or word)}


@lru_cache(maxsize=2**14)
def stop_word_in(word: str) -> tuple[str, ...]:
    """The languages in which a word in lower case is too common to mean anything."""
    if _CYRILLIC.match(word):
        return () if _stop_filter("russian").analyze(word) else LANGUAGES
    others = [language for language in LANGUAGES[1:] if not _stop_filter(language).analyze(word)]
    return (ENGLISH, *others) if word in _ENGLISH_STOPS else tuple(others)


def language_of_question(words: Iterable[str]) -> str:
    """The language that has the most stop words among these. A single one proves nothing: "die casting" is English."""
    counts = _stop_word_counts(words)
    best = max(LANGUAGES, key=counts.__getitem__)
    return best if counts[best] > 1 else ENGLISH


def languages_of_text(words: Sequence[str]) -> list[str]:
    """All that it may well be in. A short or a mixed text is indexed in several, so that no word form is missed."""
    counts = _stop_word_counts(words)
    most = max(counts.values(), default=0)
    likely = [language for language in LANGUAGES if counts[language] > _LIKELY_SHARE * most]
    if most > _FEW_STOP_WORDS:
        return likely[:_MOST_LANGUAGES]
    if len(words) > _SHORT_TEXT:  # code, or a table
        return [ENGLISH]
    return list(dict.fromkeys([ENGLISH, *likely])) if likely else list(LANGUAGES[:_MOST_LANGUAGES])


def _stop_word_counts(words: Iterable[str]) -> Counter[str]:
    """Russian words are told by their letters, and say nothing of the rest of a text."""
    return Counter(language for word in set(words) if not _CYRILLIC.match(word) for language in stop_word_in(word))


def _without_accents(word: str) -> str:
    letters = _ACCENTS.sub("", unicodedata.normalize("NFD", word.translate(_PLAIN_LETTERS)))
    return unicodedata.normalize("NFC", letters)


@cache
def _stemmer(language: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer(language)).build()


@cache
def _stop_filter(language: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stopword(language)).build()
