"""The policy's main rival: the best set of tests that is the same for every case."""
