"""Every command, route and view, with what to ask of it. A new one fails the tests until it is listed here."""

import json
import re
import shlex

from sqlalchemy import inspect, text
from typer.testing import CliRunner

from tests.privacy.marked import HINTS, PRIVATE, REMOVED
from vidann.cli import app
from vidann.export.formats import ENDINGS, FORMATS

SHOWN = ["upload-1.mp4", "upload-2.mp4", "cat-4.mp4", "rocket-4.mp4", "text-purring", "text-booster"]
WORDS = ["cat", "rocket", HINTS, f"{PRIVATE}title", f"{PRIVATE}tag", f"{REMOVED}title", f"{REMOVED}tag"]
_ALL = "--threshold 0 --top 500"

LOOKING = {
    "show": [f"{video_id}{form}" for video_id in SHOWN for form in ("", " --json")],
    "status": ["", "--json"],
    "suggest": [f"--title '{HINTS}' --tag cat --tag rocket --json {_ALL}", f"{{clip}} {_ALL} --json"],
    "search": [
        *(f"'{words}' --json" for words in WORDS),
        "--video upload-2.mp4",
        f"--video upload-1.mp4 --tag {PRIVATE}tag",
        f"--video upload-1.mp4 --category {PRIVATE}category1",
    ],
    "duplicates": ["", "copy-of-cat-1.mp4 --json", "copy-of-rocket-1.mp4"],
    "export": [
        "",
        *(f"--no-private --format {form}" for form in FORMATS if form not in ("sidecar", "vtt")),
        *(f"--no-private --format {form} --to {{out}}" for form in ENDINGS),
    ],
    "tags list": ["", "--json"],
    "snapshots list": ["--json"],
    "concepts list": ["--json"],
    "concepts preview": ["--json --sheet {out}/preview.html"],
    "concepts rank": ["--trec", "--sheet {out}/rank.html"],
}
# In this order. Each is run once, since most change the library.
WORKING = [
    ("doctor", ""),
    ("concepts evaluate", "{lists}/concepts.csv --folds 100 --json"),
    ("review accept", "upload-1.mp4 cat"),
    ("review reject", "upload-1.mp4 rocket"),
    ("review undo", "upload-1.mp4 cat"),
    ("review import", "{lists}/decisions.jsonl"),
    ("tags add", "kitten"),
    ("tags block", "cute"),
    ("tags unblock", "cute"),
    ("tags merge", "kitten cat"),
    ("tags reset", "kitten"),
    ("tags import", "{lists}/terms.jsonl"),
    ("tags open", ""),
    ("backfill", "resume"),
    ("retry", "--json"),
    ("extract", "--json"),
    ("ingest", "{clip} --json"),
    ("annotate", "--json"),
    ("run", "{clip} --json"),
    ("evaluate", "--folds 2 --report {out}/report.html"),
    ("concepts remove", "Cat Rocket"),
    ("concepts train", "{lists}/concepts.csv --json"),
    ("restore", "--json"),
]
ELSEWHERE = {
    **dict.fromkeys(["remove", "rebuild", "snapshots rollback", "snapshots publish"], "a step of the test"),
    **dict.fromkeys(["demo", "shots", "concepts score"], "opens no library of the user's"),
    **dict.fromkeys(["backup begin", "backup end"], "prints only a random name"),
    "serve": "its routes are below",
}

_EACH = [{"id": video_id} for video_id in SHOWN]
_TAGS = [{"tag": tag} for tag in ("cat", "rocket", f"{PRIVATE}tag", f"{REMOVED}tag")]
_EVERYTHING = {"threshold": 0, "top": 500}
ROUTES = {
    **{f"GET {path}": [{}] for path in ("/status", "/changes", "/categories", "/concepts", "/evaluation")},
    **{f"GET {path}": [{}] for path in ("/evaluation/report", "/metrics", "/health")},
    **{f"GET /video{path}": _EACH for path in ("", "/suggestions", "/shots")},
    **{f"GET /video{path}": _EACH[:1] for path in ("/file", "/thumbnail")},
    "GET /queue": [{}, {"order": "newest"}, {"reviewed": True}, *_TAGS],
    "GET /tag/videos": _TAGS,
    "GET /tags": [{"limit": 500}, {"q": PRIVATE}, {"q": REMOVED}],
    "GET /concept/hits": [{"name": "Cat"}, {"name": "Rocket"}],
    "GET /search": [*({"q": words} for words in WORDS), {"video": "upload-1.mp4"}, {"video": "upload-2.mp4"}],
    "GET /duplicates": [{}, {"id": "copy-of-cat-1.mp4"}, {"id": "copy-of-rocket-1.mp4"}],
    "GET /export": [
        {},
        *({"format": form, "private": False} for form in ("csv", "google")),
        *({"format": "vtt"} | one for one in _EACH),
    ],
    "POST /suggest": [{"title": HINTS}, {"title": HINTS, "tags": ["cat", "rocket"]} | _EVERYTHING],
    "POST /suggest/file": [_EVERYTHING],
    "POST /search/file": [{}],
}
# Their answers hold only counts, or what the caller sent.
TELLING_NOTHING = {
    *("PUT /video", "PUT /video/file", "PATCH /video", "DELETE /video", "POST /retry", "POST /decisions"),
    *("POST /tags/rules", "POST /evaluation", "POST /session", "DELETE /session"),
}
# A private video is still the site's to read and to review, so these may hold a record of its own.
OWN_RECORDS = {"export", "GET /export", "GET /queue", "GET /tag/videos", "GET /changes", "GET /categories"}
# These tell that an id was removed.
FEEDS = {"GET /changes", "view suggestion_changes"}
_RECORDS = re.compile(r'\{"(id|items|video_id|cursor)"')


class Sweep:
    def __init__(self, library, client, clip, folder):
        self.library, self.client, self.clip = library, client, clip
        self.places = {"clip": clip, "out": folder / "out", "lists": folder}
        self.places["out"].mkdir()

    def command(self, name, arguments=""):
        words = [word.format(**self.places) for word in shlex.split(f"{name} {arguments}")]
        done = CliRunner().invoke(
            app, words, env={"VIDANN_HOME": str(self.library.settings.home), "COLUMNS": "500"}, catch_exceptions=False
        )
        assert done.exit_code == 0, done.output
        return done.stdout + done.stderr

    def request(self, route, arguments):
        method, path = route.split()
        url = self.client.base_url.copy_with(path=path) if path in ("/metrics", "/health") else path
        if method == "GET":
            answer = self.client.get(url, params=arguments)
        elif path.endswith("/file"):
            answer = self.client.post(url, params=arguments, content=self.clip.read_bytes())
        else:
            answer = self.client.post(url, json=arguments)
        assert answer.status_code == 200, answer.text
        assert "no-store" in answer.headers["cache-control"], route
        return answer.text

    def answers(self):
        """Each place, and a text that it gave."""
        for route, calls in ROUTES.items():
            yield from ((route, self.request(route, arguments)) for arguments in calls)
        for name, calls in LOOKING.items():
            yield from ((name, self.command(name, arguments)) for arguments in calls)
        # The folder is kept from sweep to sweep, as a nightly export's is.
        for path in self.places["out"].iterdir():
            yield f"file {path.name.rpartition('.')[2]}", path.name + path.read_text()
        with self.library.services.catalog.read() as db:
            for view in inspect(db).get_view_names():
                rows = db.execute(text(f"SELECT * FROM {view}")).mappings()
                yield f"view {view}", "\n".join(json.dumps(dict(row)) for row in rows)

    def sightings(self):
        """For each mark, the places that show it where they must not once its videos are hidden."""
        answers = list(self.answers())
        return {mark: {place for place, said in answers if shows(place, said, mark)} for mark in (PRIVATE, REMOVED)}


def shows(place, said, mark):
    own = place in FEEDS or (mark == PRIVATE and (place in OWN_RECORDS or place.startswith("view ")))
    if own and _RECORDS.match(said):
        records = [one for line in map(json.loads, said.splitlines()) for one in line.get("items", [line])]
        said = json.dumps([one for one in records if mark not in _whose(one)])
    return mark in said.lower()


def _whose(record):
    return next(record[key] for key in ("id", "video_id", "category") if key in record)
