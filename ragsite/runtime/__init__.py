"""What Ragsite needs from the machine: folders, programs, storage and the database server."""
