"""Fills this machine's model cache before its worker starts."""

import logging

from vidann import Library
from vidann.features.encoders import encoder_identity
from vidann.pipeline.delivery import deliver_models
from vidann.pipeline.encoders import encoder_name
from vidann.settings import DEFAULT_ENCODER
from vidann.storage.encoders import encoders_in_use

log = logging.getLogger("vidann.workers")


def main() -> None:
    """For the encoders in use, and the one that the next extraction will change to. The library is not changed."""
    with Library() as library:
        services = library.services
        with services.catalog.read() as db:
            identities = encoders_in_use(db)
        if (asked := services.settings.encoder) or not identities:
            identities.append(encoder_identity(asked or DEFAULT_ENCODER))
        for identity in dict.fromkeys(identities):
            deliver_models(services, encoder_name(identity))
            log.info("The encoder %s is ready.", identity)
