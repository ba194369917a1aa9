"""The whole job in a browser. It calls `workflows` and decides nothing itself."""
