"""The data sets of `workup demo`."""
