"""Text that is no file format: hashes and ids, display, secrets and times."""
