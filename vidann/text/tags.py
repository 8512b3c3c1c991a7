"""The key under which the spellings of one tag are merged."""

import unicodedata
from functools import lru_cache

import regex

# The zero-width space and non-joiner stand for a space in Thai and Persian, as the middle dot does in Japanese.
_SEPARATORS = regex.compile(r"[\s\p{Pd}\p{Pc}\p{Cc}\p{Cs}\u200b\u200c\u30fb]+")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
# Case folding leaves the dot of the Turkish capital I behind as a mark of its own.
_SECOND_DOT = regex.compile(r"(?<=i)\u0307+")


@lru_cache(maxsize=1 << 16)
def tag_key(tag: str) -> str:
    """Merges case, width, separators and a hashtag's sign. Empty for a tag that holds nothing else."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", tag).casefold())
    visible = _SECOND_DOT.sub("", _INVISIBLE.sub("", _SEPARATORS.sub(" ", folded))).replace("’", "'")
    return unicodedata.normalize("NFC", " ".join(visible.split()).lstrip("# "))
