"""A rule table as a model of its own: its steps, the chart that they make, and its SQL."""
