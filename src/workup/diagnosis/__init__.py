"""The class probabilities that are reported where a case stops."""
