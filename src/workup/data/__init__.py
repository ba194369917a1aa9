"""What a cell means: a number, a word or a missing result. Also the columns, and their bins."""
