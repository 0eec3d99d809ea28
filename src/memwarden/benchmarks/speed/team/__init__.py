"""Many clients on two replicas and one PostgreSQL server, while parts of it fail."""
