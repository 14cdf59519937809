"""Whether a model runs slower in its own runtime after `deploy`."""
