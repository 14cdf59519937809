"""The graph formats that foldlens knows. Each is a package that fills in `ops.dialect.Dialect`."""
