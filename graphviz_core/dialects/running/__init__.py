"""What it takes to run a model in its real runtime, whichever that is."""
