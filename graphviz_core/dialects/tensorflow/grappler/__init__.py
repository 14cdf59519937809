"""What Grappler knows, and running the real one."""
