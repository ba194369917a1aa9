"""A module for each step: its state, and its part of the page."""
