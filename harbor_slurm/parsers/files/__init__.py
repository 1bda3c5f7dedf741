"""Opens files and archives, and works out what each holds."""
