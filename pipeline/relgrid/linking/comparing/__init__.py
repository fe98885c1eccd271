"""Find numbers, dates and quantities in texts, and compare them."""
