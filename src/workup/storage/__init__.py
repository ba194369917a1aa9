"""Versioned files of JSON and arrays, written atomically. Nothing here knows a model class."""
