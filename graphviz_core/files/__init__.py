"""Reading and writing files of any kind: gzip, folders, archives, and writing whole or not at all."""
