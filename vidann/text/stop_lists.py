"""Stop lists, applied one language at a time: German `die` and `war` are real words in English."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache

import regex
import stopwords

from vidann.text.tags import tag_key

_LATIN = regex.compile(r"\p{Latin}")
# Short titles seldom show their language, and English is the likeliest, so another needs two more hits than it has.
_ENGLISH_HEAD_START = 1.5


def stop_words_among(keys: Collection[str]) -> set[str]:
    """Those of one text's words that are on the list of its language.

    The language is the one whose list has the most hits. Titles often mix Latin letters with another script, so the
    two are judged apart.
    """
    languages = _languages_by_word()
    listed = {key for key in keys if key in languages}
    latin = {key for key in listed if _LATIN.match(key)}
    return _of_likeliest_language(latin, {"english": _ENGLISH_HEAD_START}) | _of_likeliest_language(listed - latin, {})


def _of_likeliest_language(listed: set[str], head_starts: dict[str, float]) -> set[str]:
    if not listed:
        return listed
    languages = _languages_by_word()
    hits = Counter(language for key in listed for language in languages[key])
    points = {name: hits[name] + head_starts.get(name, 0) for name in {*hits, *head_starts}}
    best = max(points.values())
    likeliest = {name for name in points if points[name] == best}
    return {key for key in listed if likeliest <= languages[key]}


@cache
def _languages_by_word() -> dict[str, set[str]]:
    languages = defaultdict(set)
    for language in stopwords.languages():
        for word in stopwords.get_stopwords(language):
            languages[tag_key(word)].add(language)
    return dict(languages)
