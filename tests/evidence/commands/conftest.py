from tests.support.checks import checks

__all__ = ["checks"]
