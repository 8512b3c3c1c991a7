"""Changing the site's rules for tags. A change holds for stored suggestions at once, and teaches the next rebuild."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

from vidann.core.errors import InputError
from vidann.sources import SourceReport
from vidann.sources.limits import MAX_TAG
from vidann.sources.lists import Term
from vidann.sources.values import clean, quoted
from vidann.storage import tag_rules
from vidann.storage.catalog import Catalog, library_state
from vidann.storage.tag_rules import Rule, TagRules
from vidann.text.tags import tag_key


def current_rules(catalog: Catalog) -> TagRules:
    with catalog.read() as db:
        ruled_at = library_state(db).ruled_at
    return _rules_since(catalog, ruled_at)


@lru_cache(maxsize=1)
def _rules_since(catalog: Catalog, ruled_at: int) -> TagRules:
    with catalog.read() as db:
        return tag_rules.load(db)


@dataclass
class _Draft:
    rules: dict[str, Rule]
    closed: bool

    def rule(self, tag: str) -> Rule:
        tag = clean(tag)
        if not tag_key(tag) or len(tag) > MAX_TAG:
            raise InputError(
                f"{quoted(tag)} cannot be a tag: one needs 1 to {MAX_TAG} characters. Nothing was changed."
            )
        return self.rules.get(tag_key(tag), Rule(tag_key(tag), tag))

    def standing_for(self, tag: str) -> Rule:
        return self.rule(self.rule(tag).merged_into or tag)

    def put(self, rule: Rule) -> None:
        self.rules[rule.key] = rule

    def settle_merges(self) -> None:
        """What was merged into a tag follows it when that is merged in turn."""
        for rule in [rule for rule in self.rules.values() if rule.merged_into]:
            self.put(replace(rule, merged_into=self.standing_for(rule.merged_into or "").tag))


@contextmanager
def _editing(catalog: Catalog) -> Iterator[_Draft]:
    with catalog.write() as db:
        before = tag_rules.load(db)
        yield (draft := _Draft(dict(before.by_key), before.closed))
        tag_rules.save(db, before, draft.rules.values(), draft.closed)


def add_tags(catalog: Catalog, tags: Sequence[str]) -> None:
    with _editing(catalog) as draft:
        for tag in tags:
            draft.put(replace(draft.standing_for(tag), added=True))


def block_tags(catalog: Catalog, tags: Sequence[str], blocked: bool) -> list[str]:
    """Returns the tags for which this was a change."""
    with _editing(catalog) as draft:
        changed = [tag for tag in tags if draft.standing_for(tag).blocked != blocked]
        for tag in tags:
            draft.put(replace(draft.standing_for(tag), blocked=blocked))
    return changed


def merge_tags(catalog: Catalog, tags: Sequence[str], into: str) -> None:
    with _editing(catalog) as draft:
        target = draft.standing_for(into)
        for rule in map(draft.rule, tags):
            if rule.key == target.key:
                raise InputError(
                    f"{rule.tag!r} cannot be merged into {into!r}, which is the same tag or merged into it."
                )
            draft.put(replace(rule, merged_into=target.tag, added=False, blocked=False))
            if rule.added:
                draft.put(replace(target, added=True))
        draft.settle_merges()


def reset_tags(catalog: Catalog, tags: Sequence[str]) -> list[str]:
    """Returns the tags that had a rule."""
    with _editing(catalog) as draft:
        return [tag for tag in tags if draft.rules.pop(draft.rule(tag).key, None)]


def open_vocabulary(catalog: Catalog) -> None:
    with _editing(catalog) as draft:
        draft.closed = False


def import_terms(catalog: Catalog, terms: Iterable[Term], report: SourceReport, *, closed: bool) -> int:
    """Replace the terms of any earlier import, and return how many there are. Blocks stay."""
    preferred: dict[str, Term] = {}
    ids: dict[str, Term] = {}
    for term in terms:
        key = tag_key(term.label)
        if earlier := preferred.get(key) or ids.get(term.id):
            report.problem(f"{term.origin}: its id or its label is also on {earlier.origin}, which stands. Keep one.")
        elif not key:
            report.problem(f"{term.origin}: the label holds nothing but separators. Correct it.")
        else:
            preferred[key] = ids[term.id] = term
    if not preferred:
        raise InputError(" ".join([*report.problems[:1], "The file has no usable term, so nothing was changed."]))
    others: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for term in preferred.values():
        for label in term.other_labels:
            if tag_key(label) and tag_key(label) not in preferred:
                others[tag_key(label)][term.id] = label
    with _editing(catalog) as draft:
        blocked = {key for key, rule in draft.rules.items() if rule.blocked}
        renamed = [rule for rule in draft.rules.values() if rule.added and rule.term in ids]
        draft.rules = {k: Rule(k, r.tag, blocked=r.blocked) if r.term else r for k, r in draft.rules.items()}
        for rule in renamed:  # Decisions made under a term's old label go on holding for it.
            draft.put(Rule(rule.key, rule.tag, merged_into=ids[rule.term or ""].label))
            blocked |= {tag_key(ids[rule.term or ""].label)} if rule.blocked else set()
        for key, term in preferred.items():
            draft.put(Rule(key, term.label, added=True, blocked=key in blocked, term=term.id))
        for key, owners in others.items():
            (term_id, label), *rivals = owners.items()
            if rivals:
                report.note(f"{label!r} is a label of several terms ({', '.join(owners)}), so it is used for none.")
            elif key in blocked:
                report.note(f"{label!r} is blocked, so it does not stand for {term_id}. Unblock it, and import again.")
            else:
                draft.put(Rule(key, label, merged_into=ids[term_id].label, term=term_id))
        draft.settle_merges()
        draft.closed = closed
    return len(preferred)
