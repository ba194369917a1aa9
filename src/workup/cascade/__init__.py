"""The scikit-learn faces of a fitted policy."""
