"""What each page shows, apart from the widgets that show it."""
