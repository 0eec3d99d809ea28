"""How the suites drive a memory system, ours or another. docs/benchmarks.md is the guide."""

from memwarden.benchmarks.adapters.interface import Adapter, AdapterError, Hit, Reply

__all__ = ["Adapter", "AdapterError", "Hit", "Reply"]
