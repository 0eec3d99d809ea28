import pytest

from tests.support.tasks import Desk


@pytest.fixture
def desk(workspace):
    return Desk(workspace)
