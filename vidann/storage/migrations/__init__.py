"""The catalog's Alembic migrations."""

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection


def migrate(db: Connection) -> None:
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", "vidann:storage/migrations")
    command.upgrade(config, "head")
