"""The ordered steps that turn documents into a database."""
