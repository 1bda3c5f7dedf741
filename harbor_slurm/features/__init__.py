"""One folder for each feature: its command, request types, logic and rendering."""
