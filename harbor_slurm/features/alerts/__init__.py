"""Turns the audit log into mail, webhook and Alertmanager messages."""
