from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel


def test_the_migrations_build_exactly_the_declared_tables(workspace):
    def ours(name, kind, parents):
        return kind != "table" or not name.startswith("memory_terms")

    with workspace.warden.reading() as call:
        options = {"include_name": ours, "compare_type": False}
        context = MigrationContext.configure(call.read.connection, opts=options)
        assert compare_metadata(context, SQLModel.metadata) == []
