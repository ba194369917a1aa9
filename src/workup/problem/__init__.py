"""What is to be decided: the labels, the price list with its rules, and the losses."""
