-- Prepare a server for memwarden. Run it once as an administrator, with psql 15 or later:
--   MEMWARDEN_PASSWORD=... psql -f database.sql
\set ON_ERROR_STOP on
\getenv password MEMWARDEN_PASSWORD
CREATE ROLE memwarden LOGIN PASSWORD :'password';
CREATE DATABASE memwarden OWNER memwarden ENCODING 'UTF8' TEMPLATE template0;
\connect memwarden
CREATE EXTENSION vector;
