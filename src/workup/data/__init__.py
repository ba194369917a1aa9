"""What a cell means: numbers, words and gaps, the schema of the columns, and their bins."""
