"""What the fleet's summary gathers."""
