"""The op declarations, a file per family. Every module here is loaded by the op set."""
