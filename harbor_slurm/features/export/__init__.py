"""`harbor export`: evidence packs. The server chooses and redacts the contents, and the command writes the files."""
