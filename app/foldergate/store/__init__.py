"""The database that holds all shared state: tables and migrations."""
