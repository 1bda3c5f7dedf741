"""Real daemons for the tests. Only the hardware is simulated."""
