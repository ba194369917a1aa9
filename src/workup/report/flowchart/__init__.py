"""The printable flowchart."""
