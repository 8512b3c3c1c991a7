"""Copies count as one group. A snapshot keeps the groups that it was built with, whatever is found later."""

from vidann.core.groups import group_number
from vidann.evaluation.families import Link, join_groups
from vidann.pipeline.services import Services
from vidann.storage import joined_groups
from vidann.storage.catalog import pages


def record_groups(services: Services, snapshot: str) -> None:
    for page in pages(groups_of_copies(services).items(), 10_000):
        with services.catalog.write() as db:
            joined_groups.store(db, snapshot, page)


def groups_of_copies(services: Services) -> dict[int, int]:
    """By key, for the videos that the copies found so far put in another group than their own."""
    with services.catalog.read() as db:
        links = [Link(*row) for row in joined_groups.links(db)]
        if not links:
            return {}
        own, names = {}, set()
        for key, video_id, group in joined_groups.linked_videos(db):
            own[key] = group_number(group, video_id)
            names.add(group)
        sizes = {name: size for name, size in joined_groups.sizes(db) if name in names}
        numbers, moved = join_groups(links, own, {group_number(name, ""): size for name, size in sizes.items()})
        if following := {name: moved[number] for name in sizes if (number := group_number(name, "")) in moved}:
            members = joined_groups.members(db)
            numbers = {key: following[name] for key, name in members if name in following} | numbers
    return numbers
