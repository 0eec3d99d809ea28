import typer.main

from memwarden.cli.app import build_app


def commands(group=None, path=()):
    """Each command of the command line, by its full name."""
    group = group or typer.main.get_command(build_app())
    found = {}
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            found |= commands(command, (*path, name))
        else:
            found[" ".join((*path, name))] = command
    return found
