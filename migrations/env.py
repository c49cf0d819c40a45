"""Runs migrations on the connection that the store passes in."""

from alembic import context

from evalcore.store.tables import all_tables

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=all_tables(),
    version_table="evalcore_revision",
    render_as_batch=True,
)
with context.begin_transaction():
    context.run_migrations()
