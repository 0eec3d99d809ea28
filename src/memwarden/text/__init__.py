"""Plain-text helpers that know nothing of memories or tasks."""
