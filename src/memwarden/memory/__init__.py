"""Writing, recalling, revising and forgetting memories."""
