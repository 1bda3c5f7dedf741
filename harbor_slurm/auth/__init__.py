"""Authenticates requests, and decides what their senders may see."""
