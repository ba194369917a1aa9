"""Belief, menu and losses in; a ranking of the tests out."""
