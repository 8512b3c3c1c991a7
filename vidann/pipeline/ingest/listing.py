"""Reading the uploads that a user's sources hold."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from vidann.core.errors import InputError, Outage, Unavailable
from vidann.core.uploads import File, Upload
from vidann.pipeline.services import Services
from vidann.sources import Files, SourceOptions, SourceReport, content_hash, locations, read_source, source_address
from vidann.sources.files import REQUEST_THREADS, unavailable
from vidann.sources.memory import Memory
from vidann.storage.catalog import PAGE


def uploads_in(
    services: Services,
    source: str,
    options: SourceOptions,
    report: SourceReport,
    memory: Memory | None = None,
    files: Files | None = None,
) -> Iterator[Upload]:
    return read_source(source, options, report, files or services.files, video_probe(services), memory)


def video_probe(services: Services) -> Callable[[str], bool]:
    home = source_address(str(services.settings.home))

    def holds_video(location: str) -> bool:
        if locations.within(location, f"{home}/objects"):
            return False
        with services.decoders.borrow() as decoder:
            return decoder.holds_video(location)

    return holds_video


def pages_of(uploads: Iterator[Upload], size: int = PAGE) -> Iterator[list[Upload]]:
    """Pages in which no id comes twice."""
    page: dict[str, Upload] = {}
    for upload in uploads:
        if upload.id in page or len(page) == size:
            yield list(page.values())
            page = {}
        page[upload.id] = upload
    if page:
        yield list(page.values())


def hash_files(services: Services, files: Sequence[File], report: SourceReport) -> dict[File, str]:
    """Each file's content hash. One that cannot be read is reported and left out."""

    def read(file: File) -> str | Exception:
        try:
            with services.files.open(file.location) as stream:
                return content_hash(stream, file.size)
        except OSError as error:
            return unavailable(file.location, error)
        except Outage:
            raise
        except (InputError, Unavailable) as error:
            return error

    with ThreadPoolExecutor(REQUEST_THREADS) as threads:
        # A task for each file would cost more than hashing a small one.
        shares = [files[first::REQUEST_THREADS] for first in range(min(len(files), REQUEST_THREADS))]
        done = threads.map(lambda share: {file: read(file) for file in share}, shares)
        read_by_file = {file: outcome for share in done for file, outcome in share.items()}
    outcomes = {file: read_by_file[file] for file in files}
    for outcome in outcomes.values():
        if isinstance(outcome, Exception):
            report.problem(str(outcome))
    return {file: outcome for file, outcome in outcomes.items() if isinstance(outcome, str)}
