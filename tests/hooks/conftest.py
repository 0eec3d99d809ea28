import pytest

from tests.support.hooked import Hooked


@pytest.fixture
def agent(workspace):
    return Hooked(workspace)
