"""What the side panel says. A panel is a list of sections, and a section is a list of blocks."""
