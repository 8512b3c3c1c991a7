"""Extracting one file for a caller who waits, with nothing stored."""

from vidann.core.errors import InputError, Outage, Unavailable
from vidann.pipeline.extract.shared_models import ready_encoder
from vidann.pipeline.services import Services
from vidann.processes.decoder import Extraction, about


def extract_file(services: Services, encoder: str, location: str, threads: int) -> Extraction:
    """A failure of this file alone is an InputError that names it."""
    name = ready_encoder(services, encoder)
    with services.decoders.borrow() as decoder:
        decoder.prepare(name, threads)
        try:
            return decoder.extract(location, name, threads)
        except Outage:
            raise
        except (InputError, Unavailable) as error:
            raise InputError(about(location, error)) from error
