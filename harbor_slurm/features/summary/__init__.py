"""`harbor summary`: the fleet's last day, in the terminal or by mail."""
