"""Turn text or a conversation into unverified claims."""
