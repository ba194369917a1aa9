"""Sampling rules on the Zipf model and on two gene networks."""
