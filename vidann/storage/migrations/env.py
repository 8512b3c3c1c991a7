from alembic import context

from vidann.storage.schema import VERSION_TABLE

# The caller's transaction holds the writers' turn, so two processes never migrate at once.
context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
