"""Question sets, and runs of the production pipeline over them."""
