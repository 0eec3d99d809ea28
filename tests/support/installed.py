"""Programs that `make test` installs where it can."""

import os

import pytest


def missing(reason):
    """A skip that says why; in CI, where nothing may go untested, a failure."""
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
