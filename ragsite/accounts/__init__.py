"""People, their roles and their ways of signing in."""
