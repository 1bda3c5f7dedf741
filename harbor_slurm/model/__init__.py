"""The shared vocabulary and its wire format."""
