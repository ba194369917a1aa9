"""Start a study from files and stated knowledge, add to it, and report on it."""
