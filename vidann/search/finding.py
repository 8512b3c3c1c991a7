"""A search, from its arguments to its moments: estimate every video's score, then score a shortlist exactly."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import regex

from vidann.core.arrays import Floats, Ints
from vidann.core.errors import UsageError
from vidann.features.encoders import reads_text
from vidann.pipeline.review.rules import current_rules
from vidann.pipeline.services import Services
from vidann.search.pictures import PictureQuery
from vidann.search.resident import resident
from vidann.search.results import Found, Moment
from vidann.search.words import Match, Words, tagged
from vidann.sources.values import clean
from vidann.storage import searching, suggestions
from vidann.storage.catalog import PAGE, Record, library_state
from vidann.storage.encoders import serving_encoder
from vidann.text.tags import tag_key
from vidann.text.words import MAX_TEXT_CHARACTERS

MAX_TOP = 500
SPARE = 60
"""How many more videos than were asked for are scored exactly. Each costs a request to the bucket."""
SPARE_IN_FOLDER = 240
"""A read from a folder costs far less."""
WORDS_WORTH = 0.1
"""In cosine, for all of a query's words: about what parts the right picture from an average one."""
NAMING_WORTH = 0.15
"""On top of that when next to none is missing, so that typing a title finds its video whatever it shows."""
UNSEEN_WORTH = 0.05
"""A video with no pictures is taken to show this much of what its words say."""
SUGGESTED = 0.7
"""What a sure suggestion is worth, beside a word of the title."""

_READABLE = regex.compile(r"\p{Latin}")
_NO_TOWER = "The encoder cannot read text, so titles, descriptions, tags and suggestions were searched, not pictures."
_NOT_READ = "Pictures are searched by English words, so only titles, descriptions, tags and suggestions were searched."
_CHANGING = "The encoder is being changed, so some videos' pictures may not be searched until `vidann extract` is done."


@dataclass(frozen=True, slots=True)
class Query:
    pictures: PictureQuery | None = None
    words: Words | None = None
    in_metadata: Sequence[Match] = ()
    in_suggestions: dict[str, list[Match]] = field(default_factory=dict)
    """By the tag's key."""
    note: str | None = None

    def matches(self) -> list[Match]:
        return [*self.in_metadata, *(match for matches in self.in_suggestions.values() for match in matches)]


def search(
    services: Services,
    words: str | None = None,
    *,
    image: str | os.PathLike[str] | None = None,
    clip: str | os.PathLike[str] | None = None,
    video: str | None = None,
    start: float | None = None,
    end: float | None = None,
    top: int = 20,
    tag: str | None = None,
    category: str | None = None,
) -> Found:
    """The best moment of each of the `top` best videos, for words, a file, or a stretch of a library's video."""
    words, file = clean(words or ""), image or clip
    _check(words, sum(map(bool, (words, image, clip, video))), video, start, end, top)
    encoder, changing = _encoder(services)
    if words:
        query = _of_words(services, encoder, words)
    elif not encoder:
        return Found([], "No video has been extracted yet. Run `vidann extract`.")
    elif file:
        query = Query(PictureQuery.of_file(services, encoder, file))
    else:
        stretch = start or 0.0, math.inf if end is None else end
        query = Query(PictureQuery.of_stretch(services, encoder, video or "", *stretch))
    moments = find(services, encoder, query, _allowed(services, tag, category), top)
    return Found(moments, query.note or (_CHANGING if changing else None))


def warm(services: Services) -> None:
    """Load what a first query would."""
    if encoder := _encoder(services)[0]:
        resident(services).summaries(services, encoder)
    search(services, "warm up", top=1)


def _check(words: str, kinds: int, video: str | None, start: float | None, end: float | None, top: int) -> None:
    if kinds != 1:
        raise UsageError("Search by one thing: words, an image, a clip, or a video of the library.")
    if len(words) > MAX_TEXT_CHARACTERS:
        raise UsageError(f"A search may have up to {MAX_TEXT_CHARACTERS:,} characters. Shorten it.")
    if not 1 <= top <= MAX_TOP:
        raise UsageError(f"A search returns from 1 to {MAX_TOP} videos. Ask for a number between those.")
    times = [time for time in (start, end) if time is not None]
    if times and not video:
        raise UsageError("A start and an end are times in a video of the library. Name the video too.")
    if not all(0 <= time < math.inf for time in times) or times != sorted(times):
        raise UsageError("Give the start and the end in seconds from the video's first frame, the start first.")


def _encoder(services: Services) -> tuple[str | None, bool]:
    """The encoder whose vectors are searched, and whether videos may lack them because it is being changed."""
    with services.catalog.read() as db:
        serving = serving_encoder(db)
        # A snapshot keeps its encoder's vectors complete. With none, the old ones serve until the new are more.
        if serving and not library_state(db).snapshot and searching.awaits_extraction(db, serving):
            return searching.fullest_encoder(db), True
    return serving or None, False


def _of_words(services: Services, encoder: str | None, text: str) -> Query:
    words, rules = Words.of(text), current_rules(services.catalog)
    query = Query(None, words, words.in_metadata(resident(services).terms(services), rules.spellings(text)))
    if not encoder:
        return query
    if reads_text(encoder) and _READABLE.search(text):
        vector = resident(services).tower(services, encoder).embed([text])[0]
        return replace(query, pictures=PictureQuery(encoder, vector, of_words=True))
    stretches = defaultdict(set)
    for first, last, key in words.phrases(rules.preferred):
        stretches[key].add((first, last))
    with services.catalog.read() as db:
        for key, (videos, scores) in searching.suggested(db, stretches).items():
            found = np.array(videos), SUGGESTED * np.array(scores, np.float32)
            query.in_suggestions[key] = [Match(*stretch, *found) for stretch in stretches[key]]
    return replace(query, note=_NOT_READ if reads_text(encoder) else _NO_TOWER)


def _allowed(services: Services, tag: str | None, category: str | None) -> Ints | None:
    allowed: Ints | None = None
    if tag:
        allowed = tagged(resident(services).terms(services), current_rules(services.catalog).spellings(clean(tag)))
    if category:
        with services.catalog.read() as db:
            within = np.array(searching.in_category(db, clean(category)), np.int64)
        allowed = within if allowed is None else np.intersect1d(allowed, within)
    return allowed


def find(services: Services, encoder: str | None, query: Query, allowed: Ints | None, top: int) -> list[Moment]:
    pictures, matches = query.pictures, query.matches()
    blocks = resident(services).summaries(services, pictures.encoder) if pictures else []
    size = 1 + max((int(each.keys.max(initial=0)) for some in (blocks, matches) for each in some), default=0)
    seen = pictures.estimates(blocks, size) if pictures else None
    said = query.words.coverage(matches, size) if query.words else np.zeros(size, np.float32)
    scores = _blended(seen, said)
    ranked = np.flatnonzero(~np.isnan(scores))
    if allowed is not None:
        ranked = ranked[np.isin(ranked, allowed)]
    if pictures and pictures.source:
        ranked = ranked[ranked != pictures.source]
    spare = SPARE_IN_FOLDER if pictures and not services.settings.object_store else SPARE
    shortlist = _first_visible(services, encoder, ranked[np.argsort(-scores[ranked])], top + spare)

    spans = {key: (0.0, video.duration) for key, video in shortlist.items() if video.duration is not None}
    if pictures and seen is not None:
        seen[list(shortlist)] = np.nan
        for key, sighting in pictures.sightings(services, list(spans)).items():
            seen[key], spans[key] = sighting.score, (sighting.start, sighting.end)
    elif query.words and query.in_suggestions:
        spans |= _check_suggestions(services, query, list(shortlist))
        said = query.words.coverage(matches, size)
    scores = _blended(seen, said)
    moments = [
        Moment(video.id, round(float(scores[key]), 5), *_rounded(spans.get(key)), video.title)
        for key, video in shortlist.items()
        if not np.isnan(scores[key])
    ]
    return sorted(moments, key=lambda moment: (-moment.score, moment.id))[:top]


def _blended(seen: Floats | None, said: Floats) -> Floats:
    """NaN for a video that does not match at all."""
    matched = np.where(said > 0, said, np.float32(np.nan))
    if seen is None:
        return matched
    shown = np.where(np.isnan(seen), UNSEEN_WORTH * matched, seen)
    return np.asarray(shown + WORDS_WORTH * said + NAMING_WORTH * np.square(said**2), np.float32)


def _first_visible(services: Services, encoder: str | None, ranked: Ints, count: int) -> dict[int, Record]:
    """The catalog has the last word on what is private or removed."""
    found: dict[int, Record] = {}
    with services.catalog.read() as db:
        for page in np.split(ranked, range(count, len(ranked), PAGE)):
            visible = searching.visible(db, encoder, page.tolist())
            found |= {key: visible[key] for key in page.tolist() if key in visible}
            if len(found) >= count:
                break
    return dict(list(found.items())[:count])


def _check_suggestions(services: Services, query: Query, keys: list[int]) -> dict[int, tuple[float, float]]:
    """Void the matches of suggestions that are no longer shown, and return where each video's best other was seen."""
    with services.catalog.read() as db:
        stored = suggestions.load(db, keys)
        shown = suggestions.present(db, [[s for s in stored[key] if s.key in query.in_suggestions] for key in keys])
    standing = {(video, tag_key(tag.tag)) for video, tags in zip(keys, shown, strict=True) for tag in tags}
    for key, matches in query.in_suggestions.items():
        for match in matches:
            match.worths[np.isin(match.keys, [video for video in keys if (video, key) not in standing])] = 0
    best = {video: tags[0].evidence.seconds for video, tags in zip(keys, shown, strict=True) if tags}
    return {video: seconds[0] for video, seconds in best.items() if seconds}


def _rounded(span: tuple[float, float] | None) -> tuple[float | None, float | None]:
    return (round(span[0], 3), round(span[1], 3)) if span else (None, None)
