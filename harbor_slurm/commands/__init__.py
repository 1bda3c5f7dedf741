"""What the commands share: options, prompts, progress and exit statuses."""
