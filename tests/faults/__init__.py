"""The fault campaign: see docs/contributing/testing.md."""
