"""Connections, the file's format, safe replacement, and the statements in `sql/`."""
