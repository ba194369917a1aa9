"""Plumbing that knows nothing of diagnosis: array types, limits, threads and safe writes."""
