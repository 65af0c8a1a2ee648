"""What people ask, and the answers with their citations."""
