"""The subcommands of `memwarden audit`. Each module has `register(app)`."""
