"""An incident's life, from its finding to its verified repair."""
