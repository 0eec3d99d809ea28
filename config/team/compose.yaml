# A PostgreSQL server and two replicas of `memwarden serve`, behind a TLS proxy.
# UNTESTED: these files have not been run under Docker. docs/team.md has the steps.
name: memwarden

x-replica: &replica
  build:
    context: ../..
    dockerfile: config/team/Dockerfile
  command: [serve, --host, 0.0.0.0, --allow-host, "${MEMWARDEN_HOST:?the name that clients use}"]
  environment:
    MEMWARDEN_DATABASE_URL: postgresql://memwarden@database/memwarden
    PGPASSWORD: ${MEMWARDEN_PASSWORD:?the password of the role memwarden}
  depends_on:
    database:
      condition: service_healthy
  restart: unless-stopped

services:
  database:
    image: pgvector/pgvector:pg18
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?the password of the administrator}
      MEMWARDEN_PASSWORD: ${MEMWARDEN_PASSWORD:?the password of the role memwarden}
    # Developers' own `memwarden mcp` connect here. Publish it further only with TLS, or on a VPN.
    ports: ["127.0.0.1:5432:5432"]
    volumes:
      - database:/var/lib/postgresql
      - ./database.sql:/docker-entrypoint-initdb.d/database.sql:ro
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 5s
    restart: unless-stopped

  # The replicas share a state folder, so one key and one `trust` serve both.
  # Evidence is checked in PROJECT, a clone that user 1000 owns. Keep it pulled.
  replica-1:
    <<: *replica
    volumes: &folders
      - ${PROJECT:?the path of a clone of your project}:/project
      - state:/state
  replica-2:
    <<: *replica
    volumes: *folders

  proxy:
    image: caddy:2
    environment:
      MEMWARDEN_HOST: ${MEMWARDEN_HOST}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    restart: unless-stopped

volumes:
  database:
  state:
  certificates:
