"""How Airflow is configured and started."""

import secrets
import sys
from base64 import urlsafe_b64encode
from dataclasses import dataclass, field
from hashlib import sha256, sha512
from pathlib import Path
from typing import Any

import httpx

from stack.host import HOST, ROOT, StackError, free_port
from stack.servers import Program
from stack.services import WORKERS

AIRFLOW = str(Path(sys.executable).with_name("airflow"))
ADMIN = "admin"
DAGS = [f"vidann_{step}" for step in ["ingest", "extract", "rebuild", "annotate", "maintenance"]]


@dataclass
class Airflow:
    folder: Path
    port: int = field(default_factory=free_port)
    password: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    _token: str = field(default="", init=False, repr=False)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def configure(self, database_url: str, broker_url: str) -> dict[str, str]:
        """The variables of every component."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        database_url = database_url.replace("postgresql:", "postgresql+psycopg2:")
        options = {
            "core.dags_folder": ROOT / "dags",
            "core.plugins_folder": ROOT / "dags" / "plugins",
            "core.execution_api_server_url": f"{self.url}/execution/",
            "core.hostname_callable": "stack.host.host_name",
            "core.fernet_key": urlsafe_b64encode(sha256(self._key("fernet").encode()).digest()).decode(),
            # Its process would outlive a worker that is killed, and a folder of DAGs leaves it nothing to clean.
            "dag_processor.stale_bundle_cleanup_interval": 0,
            "database.sql_alchemy_conn": database_url,
            "celery.result_backend": f"db+{database_url}",
            "celery.broker_url": broker_url,
            "api.host": HOST,
            "api.port": self.port,
            "api.base_url": self.url,
            "api.secret_key": self._key("api"),
            "api_auth.jwt_secret": self._key("jwt"),
        }
        variables = {f"AIRFLOW__{name.upper().replace('.', '__')}": str(value) for name, value in options.items()}
        places = {"AIRFLOW_HOME": str(self.folder), "AIRFLOW_CONFIG": str(ROOT / "workers" / "airflow.cfg")}
        return variables | places | {"AIRFLOW_ADMIN_PASSWORD": self.password}

    def _key(self, purpose: str) -> str:
        """Derived from the generated password, so that a restart has the same keys."""
        return sha512(f"{purpose} {self.password}".encode()).hexdigest()

    def programs(self) -> list[Program]:
        # The components share one folder of logs, and so need no ports to serve them on.
        return [
            Program("airflow-api-server", [AIRFLOW, "api-server"]),
            Program("airflow-dag-processor", [AIRFLOW, "dag-processor"]),
            Program("airflow-scheduler", [AIRFLOW, "scheduler", "--skip-serve-logs"]),
            Program("airflow-worker", [AIRFLOW, "celery", "worker", "--skip-serve-logs", "--without-mingle"]),
            Program("airflow-history", [*WORKERS, "airflow-history"]),
        ]

    def api(self, method: str, path: str, **request: Any) -> Any:
        with httpx.Client(base_url=self.url, timeout=60, trust_env=False) as client:
            if not self._token:
                login = client.post("/auth/token", json={"username": ADMIN, "password": self.password})
                self._token = login.raise_for_status().json()["access_token"]
            headers = {"Authorization": f"Bearer {self._token}"}
            return client.request(method, f"/api/v2/{path}", headers=headers, **request).raise_for_status().json()

    def runs(self, dag: str, *states: str) -> list[dict[str, Any]]:
        """The latest runs of a DAG, or of all for `~`, newest first."""
        asked = {"state": states, "order_by": "-run_after"}
        return list(self.api("GET", f"dags/{dag}/dagRuns", params=asked)["dag_runs"])

    def trigger(self, dag: str) -> str:
        return str(self.api("POST", f"dags/{dag}/dagRuns", json={"logical_date": None})["dag_run_id"])

    def ready(self) -> bool:
        try:
            health, dags = self.api("GET", "monitor/health"), self.api("GET", "dags")["dags"]
            broken = self.api("GET", "importErrors")["import_errors"]
        except httpx.HTTPError:
            return False
        if broken:
            raise StackError(f"Airflow cannot read {broken[0]['filename']}:\n{broken[0]['stack_trace']}")
        return health["scheduler"]["status"] == "healthy" and {dag["dag_id"] for dag in dags} >= set(DAGS)
