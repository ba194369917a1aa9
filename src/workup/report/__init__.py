"""Results as offline pages and plots. A page shows; it decides nothing."""
