"""Queries in the syntax of Ulges et al., such as `ship & (queen | freedom | royal) -toy`."""

import unicodedata
from dataclasses import dataclass
from functools import cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from vidann.concepts.words import Phrase, Words
from vidann.core.errors import InputError
from vidann.text.words import MAX_TEXT_CHARACTERS

__all__ = ["MAX_DEPTH", "MAX_LENGTH", "Query", "Words", "parse_query"]

# No more than this is read of any one text. The paper's queries have under 60 characters.
MAX_LENGTH = MAX_TEXT_CHARACTERS
# Of operators within operators. Matching is recursive.
MAX_DEPTH = 32
# Characters shown on each side of a mistake.
_CONTEXT = 50

# Word processors and East Asian keyboards have their own dashes, quotes and brackets. Wildcards, commas and `!` are
# no part of a word: whoever types one means something by it, and dropping it would match other videos in silence.
_GRAMMAR = r"""
?any: all (_OR all)*
?all: item (_AND? item)*
?item: WORD | PHRASE | _OPEN any _CLOSE | NOT item -> none

_OR.2: /[|｜]|OR(?=[\s("“]|$)/
_AND.2: /[&＆]|AND(?=[\s("“]|$)/
NOT.2: /[-‐‑–—−－]|NOT(?=[\s("“]|$)/
_OPEN: /[(（]/
_CLOSE: /[)）]/
PHRASE: /["“”„«「＂][^"“”„«»「」＂|]*["“”»」＂]/
WORD: /(?![!~！])[^\s&＆|｜()（）"“”„«»「」＂*,，、;]+/
%ignore /\s+/
"""
_PHRASE_ADVICE = "expected a closing quote for this phrase, before any |"
_ADVICE = {
    **dict.fromkeys('"“”„«「＂', _PHRASE_ADVICE),
    **dict.fromkeys(",，、;", "expected & (both) or | (either) between words"),
    **dict.fromkeys("!~！", "expected a word; to leave one out, put - before it"),
    "*": "expected a whole word, as there are no wildcards; list its forms, as in (dog | dogs)",
}
_OPERAND = "expected a word, a quoted phrase or an opening bracket"
_STRAY_BRACKET = "expected a word, an operator or the end, as no bracket is open"


@dataclass(frozen=True, slots=True)
class _All:
    parts: tuple["_Node", ...]

    def matches(self, words: Words) -> bool:
        return all(part.matches(words) for part in self.parts)


@dataclass(frozen=True, slots=True)
class _Any:
    parts: tuple["_Node", ...]

    def matches(self, words: Words) -> bool:
        return any(part.matches(words) for part in self.parts)


@dataclass(frozen=True, slots=True)
class _Without:
    phrase: Phrase
    place: int

    def matches(self, words: Words) -> bool:
        return not self.phrase.matches(words)


_Node = Phrase | _Without | _All | _Any


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    _root: _Node
    _anchors: frozenset[int]
    """A video that matches has one of these words, so that one look turns nearly all the others away."""

    def matches(self, words: Words) -> bool:
        return not self._anchors.isdisjoint(words.units) and self._root.matches(words)


def parse_query(text: str) -> Query:
    """An InputError has three lines: what was expected, the query, and a caret under the place."""
    if len(text) > MAX_LENGTH:
        raise _mistake(text, MAX_LENGTH, f"expected its end, as the limit is {MAX_LENGTH:,} characters")
    try:
        tree = _parser().parse(text)
    except UnexpectedCharacters as error:
        raise _mistake(text, error.pos_in_stream or 0, _ADVICE.get(error.char, _OPERAND)) from None
    except UnexpectedToken as error:
        at_end = error.token.type == "$END"
        place = len(text.rstrip()) if at_end else error.token.start_pos or 0
        before = [token.type for token in _parser().lex(text[:place])]
        if not before or before[-1] not in ("WORD", "PHRASE", "_CLOSE"):
            raise _mistake(text, place, _OPERAND) from None
        raise _mistake(text, place, "expected a closing bracket" if at_end else _STRAY_BRACKET) from None
    root = _node(text, tree, None, 0)
    anchors = _anchors(root)
    if isinstance(anchors, _Without):
        raise _mistake(text, anchors.place, "expected a word that videos must have, beside those that they must not")
    return Query(text, root, anchors)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="any", parser="lalr", lexer="basic", propagate_positions=True)


def _node(text: str, tree: Tree[Token] | Token, minus: int | None, depth: int) -> _Node:
    """Negation is pushed down to the words. `minus` is the place of the sign that is in force, if one is."""
    if isinstance(tree, Token):
        if not (phrase := Phrase.of(tree)):
            raise _mistake(text, tree.start_pos or 0, "expected a word with a letter or a digit, and not an address")
        return phrase if minus is None else _Without(phrase, minus)
    if depth == MAX_DEPTH:
        raise _mistake(text, tree.meta.start_pos, f"expected at most {MAX_DEPTH} levels of operators")
    if tree.data == "none":
        return _node(text, tree.children[1], tree.meta.start_pos if minus is None else None, depth + 1)
    kind = _All if (tree.data == "all") == (minus is None) else _Any
    return kind(tuple(_node(text, child, minus, depth + 1) for child in tree.children))


def _anchors(node: _Node) -> frozenset[int] | _Without:
    """Words of which a match has at least one, or else the negation that lets a video with no words through."""
    if isinstance(node, Phrase):
        return frozenset({node.first, node.joined})
    if isinstance(node, _Without):
        return node
    found = [_anchors(part) for part in node.parts]
    sets = [one for one in found if isinstance(one, frozenset)]
    if isinstance(node, _All) and sets:
        return min(sets, key=len)
    return next((one for one in found if isinstance(one, _Without)), frozenset().union(*sets))


def _mistake(text: str, place: int, expected: str) -> InputError:
    def shown(part: str) -> str:
        return "".join(character if character.isprintable() else " " for character in part)

    before = "..." * (place > _CONTEXT) + shown(text[max(place - _CONTEXT, 0) : place])
    after = shown(text[place : place + _CONTEXT]) + "..." * (len(text) > place + _CONTEXT)
    caret = " " * sum(map(_columns, before)) + "^"
    return InputError(f"at character {place + 1} of the query, {expected}.\n    {before}{after}\n    {caret}")


def _columns(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
