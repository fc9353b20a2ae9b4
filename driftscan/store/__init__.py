"""The DuckDB store: its schema, and how results get in and out."""
