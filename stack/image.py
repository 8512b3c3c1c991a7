"""Builds the image with buildah on a local base, and runs vidann inside it: `python -m stack.image`, as root."""

import argparse
import os
import shutil
import ssl
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from stack.host import ROOT, StackError

BASE, IMAGE = "localhost/vidann-base", "localhost/vidann"
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
NAMELESS_USER = "1000770000:0"
"""As OpenShift would choose: in no passwd file, and in group 0."""
DOWNLOAD_SETTINGS = ("HF_HUB_", "HF_ENDPOINT", "PIP_INDEX_URL", "UV_HTTP_TIMEOUT")
"""This machine's variables that start so go into the local base."""
DEMO = "vidann demo > /tmp/demo && cat /tmp/demo && grep -q 'upload-1.*cat (0' /tmp/demo"
ROLES = """
export AIRFLOW__LOGGING__LOGGING_LEVEL=ERROR
python -m workers --help
python -c 'import matplotlib.pyplot'
airflow version
airflow db migrate
airflow dags reserialize
airflow dags list --output plain | grep vidann_extract
python -c 'from airflow.api_fastapi.app import create_app; create_app()'
"""


@dataclass(frozen=True)
class Buildah:
    folder: Path
    driver: str

    def command(self, *arguments: str | Path) -> list[str | Path]:
        places: list[str | Path] = ["--root", self.folder / "images", "--runroot", self.folder / "state"]
        return ["buildah", *places, "--storage-driver", self.driver, *arguments]

    def __call__(self, *arguments: str | Path) -> str:
        return subprocess.run(self.command(*arguments), check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def make_base(self, mirror: str) -> None:
        """Debian with its own Python stands in for the official image. It trusts what this machine trusts."""
        root = self.folder / "base"
        packages = "--include=python3,python3-venv,ca-certificates"
        debootstrap: list[str | Path] = ["debootstrap", "--variant=minbase", packages, "bookworm", root, mirror]
        subprocess.run(debootstrap, check=True, stdout=subprocess.DEVNULL)
        shutil.rmtree(root / "var/cache/apt")
        shutil.copyfile(ssl.get_default_verify_paths().cafile or CERTIFICATES, f"{root}{CERTIFICATES}")
        settings = {name: value for name, value in os.environ.items() if name.startswith(DOWNLOAD_SETTINGS)}
        settings |= {"SSL_CERT_FILE": CERTIFICATES, "PIP_CERT": CERTIFICATES, "PATH": "/usr/sbin:/usr/bin"}
        container = self("from", "scratch")
        self("add", "--quiet", container, root, "/")
        self("config", *(f"--env={name}={value}" for name, value in settings.items()), container)
        self("commit", "--quiet", "--rm", container, BASE)

    def build(self, **arguments: str) -> None:
        given = [f"--build-arg={name}={value}" for name, value in {"BASE": BASE, **arguments}.items()]
        # vfs would copy the whole image for each layer.
        layers = f"--layers={self.driver != 'vfs'}"
        subprocess.run(self.command("bud", "--pull-never", layers, *given, "--tag", IMAGE, ROOT), check=True)
        print(f"Built with {arguments}: {self('images', '--format', '{{.Size}}', IMAGE)}", flush=True)

    def run(self, script: str, *, user: str | None = None, online: bool = False) -> None:
        """In a new container, which may change nothing outside /data and /tmp."""
        container = self("from", "--pull-never", IMAGE)
        root = Path(self("mount", container))
        before, started = _files(root), time.monotonic()
        command = self.command("run", *(["--user", user] if user else []), container, "--", "sh", "-ec", script)
        subprocess.run(command if online else ["unshare", "--net", *command], check=True)
        print(f"Passed in {time.monotonic() - started:.0f} s: {script}", flush=True)
        if changed := sorted({path for path, _ in _files(root) ^ before}):
            raise StackError(f"`{script}` would fail on a read-only root. It changed {', '.join(changed[:5])}.")
        self("rm", container)


def _files(root: Path) -> set[tuple[str, int]]:
    """Without the places that a deployment mounts, or that buildah itself fills."""
    mounted = {"data", "tmp", "proc", "sys", "dev", "run", "etc"}
    tops = [top for top in root.iterdir() if top.name not in mounted and not top.is_symlink()]
    return {(f"/{path.relative_to(root)}", path.lstat().st_mtime_ns) for top in tops for path in top.rglob("*")}


def check(buildah: Buildah) -> None:
    buildah.build()
    buildah.run('test "$(id -u):$(id -g)" = 10001:10001 && test -z "$(find /opt /usr -writable ! -type l)"')
    buildah.run(DEMO, online=True)
    buildah.run(ROLES, user=NAMELESS_USER)
    buildah.build(MODELS="siglip")
    buildah.run('test -z "$(find /opt /tmp /data -name "*.safetensors" -o -size +400M)"')
    buildah.run(f'{DEMO} && python -m workers models && test -z "$(find /data -name "*.onnx")"', user=NAMELESS_USER)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m stack.image", description=__doc__)
    parser.add_argument("--mirror", default="http://deb.debian.org/debian", help="Debian's packages, for the base.")
    parser.add_argument("--driver", default="overlay", choices=["overlay", "vfs"], help="vfs works anywhere, slowly.")
    options = parser.parse_args()
    if os.geteuid() or not all(map(shutil.which, ("buildah", "debootstrap", "unshare"))):
        sys.exit("Run this as root, on Linux, after `apt-get install buildah debootstrap`.")
    os.environ["BUILDAH_ISOLATION"] = "chroot"
    with TemporaryDirectory(prefix="vidann-image-", dir="/var/tmp") as folder:
        Path(folder).chmod(0o711)
        buildah = Buildah(Path(folder), options.driver)
        try:
            buildah.make_base(options.mirror)
            check(buildah)
        except (subprocess.CalledProcessError, StackError) as error:
            sys.exit(f"The image failed its check: {error}")
        finally:
            buildah("rm", "--all")
    print("The image passed its check.")


if __name__ == "__main__":
    main()
