"""What to draw: scopes, focus, overlays, layout and export."""
