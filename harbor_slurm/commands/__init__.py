"""What the commands share: the way to the server, options, prompts, progress and exit statuses."""
