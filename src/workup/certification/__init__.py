"""Floors and ceilings that hold with a stated confidence, by Learn then Test."""
