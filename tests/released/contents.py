"""All that a library shows its users, as JSON."""

import json
from dataclasses import asdict
from hashlib import sha256

UPLOADED = "uploaded #1"
EVERY_TAG = {"top": 100, "threshold": 0}


def contents(library):
    ids = sorted(change.id for change in library.changes() if not change.removed)
    pictures = {name: found for name in ids if (found := library.browse.pictures(name))}
    with library.open_file(UPLOADED) as original:
        original_hash = sha256(original.read()).hexdigest()
    shown = {
        "status": library.status(),
        "videos": [library.show(name) for name in ids],
        "changes": {change.id: change.removed for change in library.changes()},
        "tags": library.tags(),
        "snapshots": [(one.id, one.state) for one in library.snapshots()],
        "shots": {name: found.shots.tolist() for name, found in pictures.items()},
        "thumbnails": {name: sha256(b"".join(found.jpegs)).hexdigest() for name, found in pictures.items()},
        "original": original_hash,
        "duplicates": list(library.duplicates()),
        "concepts": library.concepts().states(),
        "hits": library.browse.hits("Cat").items,
        "report": sha256(library.browse.report().page.encode()).hexdigest(),
        # These are worked out anew, from the stored snapshot and vectors.
        "asked": {one.tag: one.score for one in library.suggest_now(title="Espresso for a tabby", **EVERY_TAG)},
        "similar": {one.id: one.score for one in library.search(video="cat-1.mp4", top=100).moments},
    }
    return json.loads(json.dumps(shown, default=asdict))
