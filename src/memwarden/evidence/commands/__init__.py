"""Run allowed commands, and read what their tests reported."""
