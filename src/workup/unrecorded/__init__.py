"""Results that nobody recorded, although in use the test would come back."""
