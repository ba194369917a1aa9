"""Floors and ceilings that hold with a stated confidence, by Learn then Test."""

CONFIDENCE = 0.95  # unless one is stated
