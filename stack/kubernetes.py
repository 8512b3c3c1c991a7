"""A real Kubernetes API server, for checking the chart. It has no controllers and no kubelet, so no pod ever runs."""

import json
import signal
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from stack.host import HOST, free_port, listening, write_secret
from stack.install import program
from stack.servers import USER, Program, Server
from stack.services import scratch_folder


class Etcd(Server):
    """It has no login, so it is for throwaway data only."""

    name = "etcd"

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def program(self) -> Program:
        peer = f"http://{HOST}:{free_port()}"
        command = [str(program("etcd")), f"--data-dir={self.folder / 'data'}", f"--initial-cluster=default={peer}"]
        command += [f"--listen-client-urls={self.url}", f"--advertise-client-urls={self.url}"]
        command += [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"]
        return Program(self.name, command, stop_signal=signal.SIGKILL)

    def ready(self) -> bool:
        return listening(self.port)


@dataclass
class ApiServer(Server):
    name = "kube-apiserver"
    etcd: str = field(kw_only=True)

    @property
    def url(self) -> str:
        return f"https://{HOST}:{self.port}"

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "kubeconfig"

    @property
    def _certificate(self) -> Path:
        """The server signs its own when it starts."""
        return self.folder / "apiserver.crt"

    def program(self) -> Program:
        self._write_kubeconfig()
        signer = ec.generate_private_key(ec.SECP256R1())
        pem = signer.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
        key = write_secret(self.folder / "accounts.key", pem.decode())
        options = {
            "etcd-servers": self.etcd,
            "bind-address": HOST,
            "advertise-address": HOST,
            "endpoint-reconciler-type": "none",  # It would refuse to advertise a loopback address.
            "secure-port": self.port,
            "cert-dir": self.folder,
            "token-auth-file": write_secret(self.folder / "tokens.csv", f"{self.password},{USER},1,system:masters"),
            "authorization-mode": "RBAC",
            "allow-privileged": "true",  # As in a real cluster, so that only pod security refuses such a pod.
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "service-account-issuer": self.url,
            "service-cluster-ip-range": "10.96.0.0/16",
        }
        command = [str(program(self.name)), *(f"--{name}={value}" for name, value in options.items())]
        return Program(self.name, command, stop_signal=signal.SIGKILL)

    def _write_kubeconfig(self) -> None:
        cluster = {"server": self.url, "certificate-authority": str(self._certificate)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": USER, "cluster": cluster}],
            "users": [{"name": USER, "user": {"token": self.password}}],
            "contexts": [{"name": USER, "context": {"cluster": USER, "user": USER}}],
            "current-context": USER,
        }
        write_secret(self.kubeconfig, json.dumps(config))

    def client(self) -> httpx.Client:
        trust = ssl.create_default_context(cafile=self._certificate)
        headers = {"Authorization": f"Bearer {self.password}"}
        return httpx.Client(base_url=self.url, verify=trust, headers=headers, timeout=60, trust_env=False)

    def ready(self) -> bool:
        with suppress(OSError, httpx.HTTPError), self.client() as client:
            return client.get("/readyz").is_success
        return False


@contextmanager
def scratch_api_server() -> Iterator[ApiServer]:
    with (
        scratch_folder() as folder,
        Etcd(folder / Etcd.name) as etcd,
        ApiServer(folder / ApiServer.name, etcd=etcd.url) as server,
    ):
        yield server
