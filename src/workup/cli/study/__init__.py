"""`workup study`: which class of specimen to collect next."""
