"""Sets of readers as values, to compare and describe a change of access."""
