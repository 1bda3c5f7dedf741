"""MUNGE credentials, which name a Unix user."""
