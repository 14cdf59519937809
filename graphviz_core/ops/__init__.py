"""What each op means: its signature, shape function, kernel and cost."""
