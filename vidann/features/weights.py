"""A model's published files, from the Hugging Face hub or the user's folder, checked against their recorded hashes."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from vidann.core.errors import Unavailable

_SECRETS = re.compile(r"(?<=://)\S*@|\?[^\s'\")]+")
"""In a URL, a mirror's login and a download's signature."""


@dataclass(frozen=True, slots=True)
class Weights:
    repository: str
    commit: str
    hashes: Mapping[str, str]
    """Each file's SHA-256, by name."""

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    def file(self, name: str, folder: Path | None) -> Path:
        """With a folder, the network is never used."""
        path = self._in_folder(name, folder) if folder else self._from_hub(name)
        if sha256(path) == self.hashes[name]:
            return path
        # The hub's client trusts whatever is in its cache.
        if not folder and sha256(path := self._from_hub(name, again=True)) == self.hashes[name]:
            return path
        advice = "" if folder else "Downloading it again did not help, so set VIDANN_MODEL_FOLDER to a folder. "
        raise Unavailable(
            f"{path.resolve()} is damaged, or is not the {name} that vidann expects of {self.repository}. "
            f"{advice}{self._by_hand(folder or Path('FOLDER'))}"
        )

    def _in_folder(self, name: str, folder: Path) -> Path:
        for path in (folder / self.repository / name, folder / self.name / name, folder / name):
            if path.is_file():
                return path
        raise Unavailable(f"{folder} holds no {name} of {self.repository}. {self._by_hand(folder)}")

    def _from_hub(self, name: str, *, again: bool = False) -> Path:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.repository, name, revision=self.commit, force_download=again))
        except Exception as error:  # the hub's client passes on those of whichever transport it used
            cause = _SECRETS.sub("", " ".join(str(error.__cause__ or error).split()))
            raise Unavailable(
                f"{name} of {self.repository} could not be downloaded ({cause}). "
                "Check the connection and the free disk space, and try again. "
                f"To work offline, set VIDANN_MODEL_FOLDER to a folder. {self._by_hand(Path('FOLDER'))}"
            ) from None

    def _by_hand(self, folder: Path) -> str:
        command = f"hf download {self.repository} {' '.join(self.hashes)} --revision {self.commit} --force-download"
        return f"Fill it on a machine that is online, with `{command} --local-dir {folder / self.name}`."


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
