"""Text that other programs wrote -> evidence."""
