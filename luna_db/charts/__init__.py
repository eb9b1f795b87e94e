"""Rows in, pictures and pages out. Nothing here sees the database, and nothing else imports matplotlib."""
