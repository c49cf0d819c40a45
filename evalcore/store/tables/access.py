"""Who may use the web app, and what is public."""

from sqlalchemy import Column, Table, Text

from evalcore.store.tables import Instant, metadata, now

access_keys = Table(
    "access_keys",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("id", Text, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("workspace", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("expires_at", Instant),
)

shares = Table(
    "shares",
    metadata,
    Column("secret", Text, primary_key=True),
    Column("workspace", Text, nullable=False),
    Column("run_id", Text, unique=True),
    Column("group_id", Text, unique=True),
    Column("created_at", Instant, nullable=False, default=now),
)
