"""Every setting. Each is read from the variable `VIDANN_` + its name in capitals."""

import os
import re
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from vidann.core.errors import UsageError
from vidann.features.encoders import ENCODER_NAMES, ModelPlaces
from vidann.models.names import MODEL_NAMES
from vidann.storage.s3 import Access

DEFAULT_ENCODER = "siglip"
SHORTEST_TOKEN = 24
"""Nothing limits guesses, so the token's length must."""
MISSPELT = 0.85
"""A variable this like a setting's is a slip. Others, such as Compose's VIDANN_IMAGE, are no concern of vidann's."""
EMBEDDED: dict[str, Any] = dict.fromkeys(["database_url", "broker_url", "object_store"], "")
"""Settings that keep a library on this machine, whatever the environment says."""
_SERVER_URL = re.compile(
    r"""[\w+]+://
    (?:(?:(?![@/?\#\[\]])[!-~])*@)?        # a login, with no sign that could end it early
    (?:[\w.%-]*|\[[\da-fA-F:.]+\])(?::\d{1,5})?
    (?:/[^?@&;=:\#]*)?
    (?:\?\w+=[^&@\#\s]*(?:&\w+=[^&@\#\s]*)*)?""",
    re.VERBOSE,
)
_KEYS_IN_ADDRESS = re.compile(r"://(?:[^/\s]*@|[^/\s:]*:(?!\d*(?:/|$))\S*@)|^\s*https?://\S*\?", re.MULTILINE)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="VIDANN_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    home: Path = Field(Path("~/.vidann"), description="The library's folder.")
    encoder: str | None = Field(
        None, description=f"Changes the library's encoder. A new library starts with `{DEFAULT_ENCODER}`."
    )
    model_folder: Path | None = Field(
        None, description="A folder with the encoder's files from the hub, for offline use."
    )
    model_cache: Path = Field(
        ModelPlaces.default().cache, description="Where converted models and tags' vectors are kept."
    )
    starter_tags: bool = Field(
        True, description="Whether everyday tags are suggested while the site has few of its own."
    )
    model: str = Field("fused", description="The model whose suggestions are stored.")
    top: PositiveInt = Field(10, description="The most suggestions stored for a video.")
    threshold: float | None = Field(
        None, ge=0, le=1, description="The lowest score stored. Each snapshot has its own default."
    )
    min_count: PositiveInt = Field(2, description="How many independent videos must use a tag before it is learnt.")
    shards: PositiveInt = Field(1, description="The fewest shards in an index. A large library gets more.")
    processes: PositiveInt | None = Field(
        None, description="How many videos or tasks are worked on at once. By default, what cores and memory allow."
    )
    decoder_memory_mb: PositiveInt = Field(4096, description="A decoder that needs more is stopped.")
    decoder_stall_seconds: PositiveFloat = Field(30, description="A decoder that makes no progress is stopped.")
    lease_seconds: PositiveFloat = Field(60, description="How long a silent worker keeps the work that it claimed.")
    keep_snapshots: PositiveInt = Field(3, description="How many snapshots are kept for rollback, beside the live one.")
    grace_seconds: float = Field(
        6 * 3600, ge=0, description="How long collection spares an object that a running step might still use."
    )

    database_url: SecretStr | None = Field(
        None, description="`postgresql://USER:PASSWORD@HOST/DATABASE`, for a catalog in PostgreSQL."
    )
    broker_url: SecretStr | None = Field(
        None, description="`redis://:PASSWORD@HOST:PORT/NUMBER`, to run tasks on Celery workers and shard nodes."
    )
    object_store: str | None = Field(None, description="`s3://BUCKET/PREFIX`, for an object store in S3 or MinIO.")
    s3_endpoint: str | None = Field(None, description="The S3 server's address, if it is not AWS.")
    s3_region: str | None = Field(None, description="The bucket's region.")
    s3_access_key: SecretStr | None = Field(None, description="Without keys, boto3 finds its own credentials.")
    s3_secret_key: SecretStr | None = Field(None, description="Goes with the access key.")
    sources: str = Field(
        "", description="The folders, manifests and buckets that are ingested on schedule, one a line."
    )
    sources_s3_endpoint: str | None = Field(None, description="The uploads' S3 server, if it is another.")
    sources_s3_region: str | None = Field(None, description="The uploads' region, if it is another.")
    sources_s3_access_key: SecretStr | None = Field(None, description="The uploads' own access key, if they have one.")
    sources_s3_secret_key: SecretStr | None = Field(None, description="Goes with that access key.")
    listing_seconds: PositiveFloat = Field(
        3600, description="How often a scheduled source is listed in full while bucket notifications cover it."
    )
    sidecar_seconds: float = Field(
        15, ge=0, description="How long a new video in a scheduled bucket waits for a sidecar that may make it private."
    )
    refresh_budget: PositiveInt = Field(20_000, description="The most stale videos that a scheduled annotation redoes.")
    replicas: PositiveInt = Field(1, description="How many shard nodes hold each shard.")
    patience_seconds: PositiveFloat = Field(
        300, description="How long a step waits for the broker, a worker or a shard node before it fails."
    )

    api_token: SecretStr | None = Field(
        None, description="What callers of `vidann serve` must present. It needs one to listen beyond this machine."
    )
    allowed_hosts: str = Field(
        "", description="The names by which `vidann serve` is reached through a proxy or an Ingress, parted by commas."
    )
    allowed_paths: str = Field(
        "", description="The folders and `s3://BUCKET/PREFIX` places whose files a caller may register, one a line."
    )
    upload_limit_mb: PositiveInt = Field(2048, description="The largest file that may be uploaded.")

    @classmethod
    def load(cls, **given: Any) -> Self:
        """The environment's settings, overridden by those given that are not None."""
        cls._refuse_misspelt(given)
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            # Pydantic's own message repeats the value, which may be a secret.
            faults = (
                f"VIDANN_{str(fault['loc'][0]).upper()}: {fault['msg'].removeprefix('Value error, ')}."
                for fault in error.errors()
            )
            raise UsageError(" ".join(faults)) from None

    @classmethod
    def _refuse_misspelt(cls, given: dict[str, Any]) -> None:
        """Or else VIDANN_HOEM would change another library, and VIDANN_API_TOKN would leave the server open."""
        if unknown := given.keys() - cls.model_fields:
            raise UsageError(f"There is no setting {min(unknown)!r}. Choose from {', '.join(cls.model_fields)}.")
        known = [f"VIDANN_{name.upper()}" for name in cls.model_fields]
        others = (name for name in os.environ if name.startswith("VIDANN_") and name.upper() not in known)
        for name in others:
            if meant := get_close_matches(name.upper(), known, 1, MISSPELT):
                raise UsageError(f"{name} is not a setting. Did you mean {meant[0]}? Correct it, or unset it.")

    def model_places(self) -> ModelPlaces:
        return ModelPlaces(self.model_cache, self.model_folder)

    def changed(self, **given: Any) -> Self:
        return self.load(**self.export() | {name: value for name, value in given.items() if value is not None})

    def export(self) -> dict[str, Any]:
        """The settings as JSON, secrets included, for a child process."""
        secrets = {name: value.get_secret_value() for name, value in self if isinstance(value, SecretStr)}
        return self.model_dump(mode="json") | secrets

    def store_address(self) -> str:
        return self.object_store or str(self.home / "objects")

    def store_access(self) -> Access:
        return Access(self.s3_endpoint, self.s3_region, _told(self.s3_access_key), _told(self.s3_secret_key))

    def sources_access(self) -> Access:
        """The store's keys, given or found by boto3, never go to another server."""
        endpoint = self.sources_s3_endpoint or self.s3_endpoint
        elsewhere = (endpoint or "").rstrip("/") != (self.s3_endpoint or "").rstrip("/")
        region = self.sources_s3_region or (None if elsewhere else self.s3_region)
        keys = _told(self.sources_s3_access_key), _told(self.sources_s3_secret_key)
        if not elsewhere and not any(keys):
            return replace(self.store_access(), region=region)
        by_role = bool(self.s3_access_key) and urlsplit(endpoint or "").netloc.endswith(".amazonaws.com")
        return Access(endpoint, region, *keys, anonymous=not any(keys) and not by_role, settings="VIDANN_SOURCES_S3_*")

    @model_validator(mode="after")
    def _shared(self) -> Self:
        if self.broker_url and not (self.database_url and self.object_store):
            raise UsageError(
                "Workers share a library: VIDANN_BROKER_URL needs VIDANN_DATABASE_URL and VIDANN_OBJECT_STORE."
            )
        return self

    @field_validator("database_url", "broker_url")
    @classmethod
    def _password_apart(cls, url: SecretStr | None) -> SecretStr | None:
        """Otherwise part of the password would be taken for the host or the database, which messages name."""
        if url and not _SERVER_URL.fullmatch(url.get_secret_value()):
            raise ValueError(
                "write it as SCHEME://USER:PASSWORD@HOST:PORT/NAME, "
                "and percent-encode each sign in the user's name and the password, such as @ as %40"
            )
        return url

    @field_validator("broker_url")
    @classmethod
    def _password_first(cls, url: SecretStr | None) -> SecretStr | None:
        if url and re.search("[?&](username|password)=", url.get_secret_value()):
            raise ValueError("Celery takes no login among the options. Write it as redis://:PASSWORD@HOST:PORT/NUMBER")
        return url

    @field_validator("object_store", "s3_endpoint", "sources_s3_endpoint", "sources", "allowed_paths")
    @classmethod
    def _no_keys(cls, addresses: str | None) -> str | None:
        """These are shown as they are."""
        if addresses and _KEYS_IN_ADDRESS.search(addresses):
            raise ValueError("an address may hold no login or key. Give those in the S3_*_KEY settings")
        return addresses

    @field_validator("object_store")
    @classmethod
    def _in_a_bucket(cls, address: str | None) -> str | None:
        if address and not re.match("s3://[^/]", address):
            raise ValueError("write it as s3://BUCKET/PREFIX, or unset it to keep the objects in VIDANN_HOME")
        return address

    @field_validator("api_token")
    @classmethod
    def _hard_to_guess(cls, token: SecretStr | None) -> SecretStr | None:
        if token and not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", token.get_secret_value()):
            raise ValueError(f"use {SHORTEST_TOKEN} or more random ASCII characters, with no space")
        return token

    @field_validator("home", "model_folder", "model_cache")
    @classmethod
    def _absolute(cls, folder: Path | None) -> Path | None:
        return folder and folder.expanduser().resolve()

    @field_validator("encoder")
    @classmethod
    def _known_encoder(cls, name: str | None) -> str | None:
        return name and _one_of(name, ENCODER_NAMES)

    @field_validator("model")
    @classmethod
    def _known_model(cls, name: str) -> str:
        return _one_of(name, MODEL_NAMES)


def _told(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def _one_of(name: str, choices: tuple[str, ...]) -> str:
    if name.lower() not in choices:
        raise ValueError(f"{name!r} is not one of {', '.join(choices)}")
    return name.lower()
