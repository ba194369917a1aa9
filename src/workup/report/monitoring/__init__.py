"""The page and the text that monitoring gives."""
