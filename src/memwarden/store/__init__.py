"""The database: tables, migrations and the SQL that reads them."""
