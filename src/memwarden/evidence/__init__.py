"""Evidence that the server gathers itself."""
