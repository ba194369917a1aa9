"""Priors from guesses, earlier tables and pathways, and the guard against wrong ones."""
