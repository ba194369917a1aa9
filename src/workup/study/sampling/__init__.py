"""Which class to collect next: the rules, their advice and their simulation."""
