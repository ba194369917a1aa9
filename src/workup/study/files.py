"""The study file: JSON with a line for each class and specimen."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from workup._utils.atomic import replacing
from workup._utils.limits import MAX_STUDY_BYTES, at_most
from workup.errors import InputError, suggestion

FORMAT, FORMAT_VERSION = "workup study", 1
_PATIENCE = 30  # seconds


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Let one writer at a time through. The system frees the lock if its holder dies."""
    file = Path(path).resolve()
    if not file.parent.is_dir():
        raise InputError(f"There is no folder {file.parent} for {file.name}.")
    try:
        with FileLock(file.with_name(f".{file.name}.lock"), timeout=_PATIENCE):
            yield
    except Timeout:
        raise InputError(f"Another command is writing {path}. Try again when it ends.") from None


def write(path: str | os.PathLike[str], content: dict[str, Any]) -> None:
    def text(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def laid_out(value: Any) -> str:
        if not isinstance(value, list) or not value:
            return text(value)
        return "[\n" + ",\n".join(f"    {text(item)}" for item in value) + "\n  ]"

    entries = {"format": FORMAT, "version": FORMAT_VERSION, **content}
    try:
        body = ",\n".join(f"  {text(key)}: {laid_out(value)}" for key, value in entries.items())
        data = f"{{\n{body}\n}}\n".encode()
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The study cannot be saved ({error}). Use words or numbers as classes and levels."
        ) from None
    at_most(MAX_STUDY_BYTES, len(data), f"bytes in {path}", "Shorten the names and notes.")
    with replacing(path) as stream:
        stream.write(data)


def require(path: str | os.PathLike[str]) -> Path:
    if not Path(path).is_file():
        raise InputError(f"There is no study file {path}. `workup study new` starts one.")
    return Path(path)


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    file = require(path)
    at_most(MAX_STUDY_BYTES, file.stat().st_size, f"bytes in {file}", "Is it a study file?")
    try:
        content = json.loads(file.read_bytes(), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not a study file, or is damaged: {error}.") from None
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise InputError(f"{file} is not a study file. `workup study new` starts one.")
    if (version := content.pop("version", None)) != FORMAT_VERSION:
        raise InputError(
            f"{file} has format version {version!r}; this workup reads version {FORMAT_VERSION}. "
            "A newer file needs a newer workup."
        )
    return content


def checked(entry: Any, what: str, required: dict[str, Any], **optional: Any) -> dict[str, Any]:
    """An entry with the right fields and types. A stray field would be lost on saving."""
    if not isinstance(entry, dict):
        raise InputError(f"{what} must be written in braces, not as {str(entry)[:40]!r}.")
    types = required | optional
    for name in [*entry, *required]:
        if name not in types:
            raise InputError(f"{what} has an unknown field {name!r}. {suggestion(name, types)}")
        if name not in entry:
            raise InputError(f"{what} has no {name!r}.")
        if not isinstance(entry[name], types[name]):
            raise InputError(f"{what} cannot have {str(entry[name])[:40]!r} as its {name!r}.")
    return entry


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entry: dict[str, Any] = {}
    for name, value in pairs:
        if name in entry:
            raise ValueError(f"the field {name!r} stands twice in one entry")
        entry[name] = value
    return entry
