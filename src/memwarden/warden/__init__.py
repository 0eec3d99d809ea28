"""The pipeline that every call goes through."""

from memwarden.warden.pipeline import Warden

__all__ = ["Warden"]
