"""One declaration and one handler a tool. Every module here is loaded by the registry."""
