"""What the site has laid down about tags: those that are added, blocked or merged, and a controlled vocabulary."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy import Connection, delete, insert, select, update

from vidann.core.uploads import Metadata
from vidann.storage import suggestions
from vidann.storage.catalog import advance, library_state, pages
from vidann.storage.decisions import Decided
from vidann.storage.schema import library, tag_rules
from vidann.text.tags import tag_key


@dataclass(frozen=True, slots=True)
class Rule:
    key: str
    tag: str
    added: bool = False
    blocked: bool = False
    merged_into: str | None = None
    """The tag that stands for this one, which is itself never merged."""
    term: str | None = None
    """The id in a controlled vocabulary of this preferred label, or of the term that has this other label."""


@dataclass(frozen=True)
class TagRules:
    by_key: Mapping[str, Rule]
    closed: bool

    def preferred(self, tag: str) -> str:
        rule = self.by_key.get(tag_key(tag)) if self.by_key else None
        return tag if rule is None else rule.merged_into or (rule.tag if rule.added else tag)

    def allows(self, key: str) -> bool:
        rule = self.by_key.get(key)
        return key not in self.withheld and (not self.closed or bool(rule and rule.added))

    @cached_property
    def withheld(self) -> frozenset[str]:
        return frozenset(key for key, rule in self.by_key.items() if rule.blocked or rule.merged_into)

    def spellings(self, tag: str) -> list[str]:
        """The key of the tag that stands for this one, then the keys of all that are merged into it."""
        key = tag_key(self.preferred(tag))
        return [key, *self._merged.get(key, ())]

    def apply(self, metadata: Metadata, decided: Decided) -> tuple[Metadata, frozenset[str]]:
        """A video as the models see it, and the keys rejected for it. A rejection outweighs the uploader."""
        if not self.by_key and decided == Decided():
            return metadata, frozenset()
        rejected = frozenset(tag_key(self.preferred(tag)) for tag in decided.rejected)
        tags = dict.fromkeys(map(self.preferred, (*metadata.tags, *decided.accepted)))
        return replace(metadata, tags=tuple(tag for tag in tags if tag_key(tag) not in rejected)), rejected

    @cached_property
    def _merged(self) -> dict[str, list[str]]:
        merged: dict[str, list[str]] = {}
        for rule in self.by_key.values():
            if rule.merged_into:
                merged.setdefault(tag_key(rule.merged_into), []).append(rule.key)
        return merged


def load(db: Connection) -> TagRules:
    rules = (Rule(*row) for row in db.execute(select(tag_rules).order_by(tag_rules.c.key)))
    return TagRules({rule.key: rule for rule in rules}, library_state(db).closed)


def save(db: Connection, before: TagRules, rules: Iterable[Rule], closed: bool) -> None:
    """Replace all the rules. Stored suggestions that they rule out go at once."""
    after = TagRules({rule.key: rule for rule in rules if rule != Rule(rule.key, rule.tag)}, closed)
    if after == before:
        return
    changed = {key for key in before.by_key.keys() | after.by_key if before.by_key.get(key) != after.by_key.get(key)}
    for page in pages(changed):
        db.execute(delete(tag_rules).where(tag_rules.c.key.in_(page)))
        if rows := [after.by_key[key] for key in page if key in after.by_key]:
            db.execute(insert(tag_rules), [{name: getattr(rule, name) for name in Rule.__slots__} for rule in rows])
    db.execute(update(library).values(closed=closed, ruled_at=advance(db), barren_at=None))
    suggestions.withdraw(db, _ruled_out(db, after, changed))


def _ruled_out(db: Connection, rules: TagRules, changed: Collection[str]) -> list[str]:
    return [key for key in (suggestions.keys_in_use(db) if rules.closed else changed) if not rules.allows(key)]
