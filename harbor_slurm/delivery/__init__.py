"""Sends messages by mail, to Slack, to webhooks and to Alertmanager."""
