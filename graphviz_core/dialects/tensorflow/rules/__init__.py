"""The rules, a file per family. Every module here is loaded by the catalogue."""
