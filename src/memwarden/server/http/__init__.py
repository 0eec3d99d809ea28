"""`memwarden serve`: MCP over HTTP, REST, metrics and the console."""
