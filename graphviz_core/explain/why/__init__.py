"""Why a node was rewritten or was not, and what would change that."""
