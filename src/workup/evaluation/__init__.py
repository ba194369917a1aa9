"""How well a policy does on cases it never saw, beside simpler ways to spend the money."""
