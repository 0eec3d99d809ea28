import pytest

from memwarden.memory.recall.models import ModelLoader
from tests.support.embedders import default_embedder
from tests.support.workspace import Workspace


@pytest.fixture
def hybrid(tmp_path):
    """A workspace with the real default model."""
    with Workspace(tmp_path / "project", [ModelLoader(default_embedder())]) as opened:
        yield opened


@pytest.fixture(params=["workspace", "hybrid"])
def either(request):
    return request.getfixturevalue(request.param)
