"""Load tests: the burn-in of a drained node, and the tools that `harbor preflight --bandwidth` also uses."""
