"""Alerts: turns the audit log into messages for mail, Slack, webhooks and Alertmanager."""
