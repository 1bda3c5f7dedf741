"""Takes in what nodes send."""
