"""What a quantity is now."""
