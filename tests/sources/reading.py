"""Makes a source on disk and reads it."""

import json

from vidann.sources import Files, SourceOptions, SourceReport, read_source


def write(folder, contents):
    """A dict is saved as JSON. A list of names gives files with a little of anything in them."""
    for name, content in (contents if isinstance(contents, dict) else dict.fromkeys(contents, "x")).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read(source, *, files=None, holds_video=lambda _: False, **options):
    """Uploads by id, and the report."""
    report = SourceReport()
    uploads = list(read_source(str(source), SourceOptions(**options), report, files or Files(), holds_video))
    assert len({upload.id for upload in uploads}) == len(uploads)
    return {upload.id: upload for upload in uploads}, report
