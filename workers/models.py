"""Fills this machine's model cache before its worker starts."""

import logging

from vidann import Library
from vidann.features.encoders import ENCODER_NAMES, encoder_identity
from vidann.pipeline.extract.shared_models import deliver_models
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
        # An encoder that an upgrade has replaced is passed over, or no worker could start to extract with the new one.
        for name in ENCODER_NAMES:
            if encoder_identity(name) in identities:
                deliver_models(services, name)
                log.info("The encoder %s is ready.", name)
