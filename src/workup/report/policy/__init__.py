"""The report on a policy."""
