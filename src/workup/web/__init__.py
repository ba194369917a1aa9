"""The bedside page and its JSON API. Each request carries its whole case; nothing is kept."""
