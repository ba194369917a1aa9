"""All that is chosen out of fold: the pool's weights, the calibrator and where to stop."""
