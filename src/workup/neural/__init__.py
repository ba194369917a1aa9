"""The probabilistic cascade of Shpakova and Sokolovska (2021), and its five rivals.

Only `jax_maths`, `rounds` and `training` import JAX. A fitted model runs on NumPy.
"""
