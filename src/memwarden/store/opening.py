"""Choose a project's back end."""

from memwarden.project.layout import Project
from memwarden.store.database import Store
from memwarden.store.sqlite import SqliteStore


def open_store(project: Project) -> Store:
    return SqliteStore(project.store_path)
