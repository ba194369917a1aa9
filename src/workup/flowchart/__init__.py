"""Distil a policy into a flowchart, and score the flowchart."""
