"""The passes that `deploy` adds, a file for each. At each node, the first rule that matches fires."""
