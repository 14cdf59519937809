"""The pages. Each is a module with `show(session)`, and has a row in `navigation.PAGES`."""
