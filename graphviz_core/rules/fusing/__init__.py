"""What the rules that make one node of several have in common."""
