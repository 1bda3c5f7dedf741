"""Sends messages: by mail, by webhook and to Alertmanager."""
