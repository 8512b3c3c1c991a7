from alembic import context

# The caller's transaction holds the writers' turn, so two processes never migrate at once.
context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
