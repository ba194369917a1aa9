"""What is to be decided: the columns, the labels, the price list and the losses."""
