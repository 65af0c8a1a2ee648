"""What Ragsite needs from the machine: folders, programs, models and the database server."""
