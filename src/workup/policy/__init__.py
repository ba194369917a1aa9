"""A fitted policy at work: the one choice of the next test, replays and advice."""
