"""Models of the class and of every result, given the results so far."""
