"""What differs between two graphs, and which rules can make each change."""
