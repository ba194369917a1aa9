"""Users' files as data frames, and data frames as files that are safe in a spreadsheet."""
