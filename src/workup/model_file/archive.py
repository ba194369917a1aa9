"""The model file on disk: a zip of one JSON document and the arrays that it refers to."""

import hashlib
import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from workup._utils.arrays import Array
from workup._utils.atomic import FilePath, write_file
from workup._utils.limits import MAX_MODEL_BYTES
from workup._utils.records import complaint
from workup.errors import InputError
from workup.model_file.migrations import MIGRATIONS
from workup.model_file.schema import StoredModel, StoredNetwork, StoredPlanner

FORMAT, FORMAT_VERSION = "workup model", 3
_DOCUMENT = "content.json"
_MISMATCHED = (LookupError, ValueError)
# A zip that is encrypted, or packed in an unknown way, raises a RuntimeError.
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
# Until the schema has checked the content, any part of it may have any type.
_UNREADABLE = (*_BAD_ZIP, *_MISMATCHED, TypeError, AttributeError)


def write_model(path: FilePath, stored: StoredModel) -> None:
    """Equal records give equal bytes."""
    members: dict[str, bytes] = {}

    def refer(array: Array) -> dict[str, str]:
        stream = io.BytesIO()
        np.save(stream, array, allow_pickle=False)
        name = f"arrays/{hashlib.sha256(stream.getbuffer()).hexdigest()[:20]}.npy"
        members[name] = stream.getvalue()
        return {"array": name}

    document = {"format": FORMAT, "version": FORMAT_VERSION, "content": stored.model_dump()}
    text = json.dumps(document, default=refer, allow_nan=False, indent=1)
    members = {_DOCUMENT: text.encode()} | members
    _check_size(path, sum(map(len, members.values())))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    write_file(path, packed.getvalue())


@contextmanager
def reading_model(path: FilePath) -> Iterator[StoredPlanner | StoredNetwork]:
    """The file's record, in the newest schema.

    The schema has checked its types, so within the block only parts that do not fit together are
    put down to damage. Any other error there is a fault of workup's, and is left as it is.
    """
    with Path(path).open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                _check_size(path, sum(member.file_size for member in archive.infolist()))
                content = _content(path, archive)
        except InputError:
            raise
        except _UNREADABLE as error:
            raise _damaged(path, error) from error
    try:
        kind = StoredPlanner if content["estimator"] == "Cascade" else StoredNetwork
        yield kind.model_validate(content)
    except _MISMATCHED as error:
        raise _damaged(path, error) from error


def _damaged(path: FilePath, error: Exception) -> InputError:
    cause = complaint(error) if isinstance(error, ValidationError) else error
    return InputError(
        f"{path} is not a {FORMAT} file, or it is damaged or truncated ({cause}). Copy it again, "
        "or fit the model again."
    )


def _content(path: FilePath, archive: zipfile.ZipFile) -> dict[str, Any]:
    """As plain data and arrays, brought up to the newest version."""
    text = archive.read(_DOCUMENT)
    heading = json.loads(text)
    if heading["format"] != FORMAT:
        raise ValueError(f"it holds a {heading['format']}")
    if heading["version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {heading['version']}, from a newer workup; this one "
            f"reads up to version {FORMAT_VERSION}. Upgrade workup to open it."
        )
    arrays: dict[str, Array] = {}

    def resolve(node: dict[str, Any]) -> Any:
        if set(node) != {"array"}:
            return node
        if node["array"] not in arrays:
            arrays[node["array"]] = _array(archive.read(node["array"]))
        return arrays[node["array"]]

    content = json.loads(text, object_hook=resolve)["content"]
    for version in range(heading["version"], FORMAT_VERSION):
        content = MIGRATIONS[version](content)
    return dict(content)


def _array(data: bytes) -> Array:
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    # NumPy would set aside whatever memory the header asks for before it looks at the data.
    if math.prod(shape) * dtype.itemsize > len(data):
        raise ValueError("an array is shorter than its header says")
    stream.seek(0)
    return np.asarray(np.load(stream, allow_pickle=False))


def _check_size(path: FilePath, n_bytes: int) -> None:
    if n_bytes > MAX_MODEL_BYTES:
        raise InputError(
            f"{path} unpacks to {n_bytes / 2**20:,.0f} MiB, and the limit is "
            f"{MAX_MODEL_BYTES / 2**20:,.0f} MiB. Fit on fewer columns or classes."
        )
