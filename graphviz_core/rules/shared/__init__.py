"""The rules that serve every dialect. They match interfaces and traits, and name ops only in examples."""
