"""Works out what a table's cells hold. A column that can be read in two ways stays text."""
