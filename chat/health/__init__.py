"""Content health: what a collection's owners should look at, and the jobs that find it."""
