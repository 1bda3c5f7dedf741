"""The store in one SQLite file. Only `store.backend` imports this package."""
