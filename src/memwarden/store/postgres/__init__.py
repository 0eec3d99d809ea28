"""The back end for teams: a schema for each project, in one PostgreSQL database."""
