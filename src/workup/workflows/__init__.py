"""What each command does, as plain functions of the records in `options`. None of them prints."""

import lazy_loader

# Imported on first use, so that no command waits for the libraries of another.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
