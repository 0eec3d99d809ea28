import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, inspect
from sqlmodel import SQLModel

from memwarden.store import schema


@pytest.mark.sqlite_only
def test_the_migrations_build_exactly_the_declared_tables(workspace):
    def ours(name, kind, parents):
        return kind != "table" or not name.startswith("memory_terms")

    with workspace.warden.reading() as call:
        options = {"include_name": ours, "compare_type": False}
        context = MigrationContext.configure(call.read.connection, opts=options)
        assert compare_metadata(context, SQLModel.metadata) == []


def test_a_new_store_is_what_the_migrations_would_build():
    def built_by(build):
        engine = create_engine("sqlite://")
        with engine.connect() as connection:
            build(connection)
            found = inspect(connection)
            virtual = "SELECT sql FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%'"
            shape = {
                "revision": schema.current_revision(connection),
                "virtual": connection.exec_driver_sql(virtual).all(),
                "meta": connection.exec_driver_sql("SELECT name, length(value) FROM meta").all(),
            }
            for table in found.get_table_names():
                shape[table] = (
                    sorted(
                        (c["name"], str(c["type"]), c["nullable"]) for c in found.get_columns(table)
                    ),
                    found.get_pk_constraint(table)["constrained_columns"],
                    found.get_indexes(table),
                    found.get_unique_constraints(table),
                )
        engine.dispose()
        return shape

    assert built_by(schema.upgrade) == built_by(schema.migrate)
