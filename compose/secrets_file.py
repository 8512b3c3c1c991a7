"""Writes the secrets that docker-compose.yml needs. It runs before anything is installed, on any Python 3."""

import os
import secrets
import sys
from base64 import urlsafe_b64encode


def generated() -> "dict[str, str]":
    """Hexadecimal, so that none needs escaping in an address."""
    passwords = ["POSTGRES_PASSWORD", "REDIS_PASSWORD", "VIDANN_S3_SECRET_KEY", "AIRFLOW_ADMIN_PASSWORD"]
    return {
        "VIDANN_S3_ACCESS_KEY": "vidann",
        "AIRFLOW_ADMIN_USER": "admin",
        **{name: secrets.token_hex(16) for name in passwords},
        **{name: secrets.token_hex(32) for name in ["VIDANN_API_TOKEN", "AIRFLOW_SECRET_KEY", "AIRFLOW_JWT_SECRET"]},
        "AIRFLOW_FERNET_KEY": urlsafe_b64encode(secrets.token_bytes(32)).decode(),
    }


if __name__ == "__main__":
    with os.fdopen(os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.writelines(f"{name}={value}\n" for name, value in generated().items())
