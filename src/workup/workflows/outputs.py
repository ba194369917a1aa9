"""Refuse a bad output path before any long work."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from workup._utils.atomic import is_stream
from workup.errors import InputError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Each output must be writable, and neither an input nor another output."""
    sources = [path for path in inputs if path is not None]
    earlier: list[Path] = []
    for path in outputs:
        if path is None or path.is_char_device() or path.is_fifo():
            continue
        if any(_same(path, source) for source in sources):
            raise InputError(f"{path} is an input and would be overwritten. Choose another name.")
        if is_stream(path):
            continue
        folder = path.resolve().parent
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file to write.")
        if not folder.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it.")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"Cannot write {path}: permission denied. Choose another place.")
        if any(_same(path, other) for other in earlier):
            raise InputError(f"{path} is named for two outputs. Give each its own name.")
        earlier.append(path)


def check_templates(templates: Sequence[Path | None], inputs: Iterable[Path | None]) -> None:
    """A template is never overwritten, since it may hold what a user has typed."""
    for path in filter(None, templates):
        require_csv(path, "template")
        if path.is_file() and not is_stream(path):
            raise InputError(
                f"{path} exists already. Remove it, or give the template another name."
            )
    check_outputs(templates, inputs)


def require_csv(path: Path, what: str) -> None:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise InputError(f"The {what} is a CSV file. Name it {path.with_suffix('.csv')}.")


def _same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()
