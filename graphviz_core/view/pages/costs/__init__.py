"""What the Costs page shows: its totals, its table and its charts."""
