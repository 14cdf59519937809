"""Files to take away: a page that still steps, pictures, and the cost table."""
