"""A zip of one JSON document and the arrays that it refers to."""

import hashlib
import io
import json
import math
import os
import zipfile
import zlib
from typing import Any

import numpy as np

from workup._utils.arrays import Array
from workup._utils.atomic import replacing
from workup._utils.limits import MAX_MODEL_BYTES
from workup.errors import InputError

_DOCUMENT = "content.json"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    RuntimeError,
)


def write_archive(path: str | os.PathLike[str], kind: str, version: int, content: Any) -> None:
    """`content` is a tree of JSON values and arrays. Equal content gives equal bytes."""
    members: dict[str, bytes] = {}

    def refer(array: Array) -> dict[str, str]:
        stream = io.BytesIO()
        np.save(stream, array, allow_pickle=False)
        name = f"arrays/{hashlib.sha256(stream.getbuffer()).hexdigest()[:20]}.npy"
        members[name] = stream.getvalue()
        return {"array": name}

    document = {"format": kind, "version": version, "content": content}
    text = json.dumps(document, default=refer, allow_nan=False, indent=1)
    members = {_DOCUMENT: text.encode()} | members
    _check_size(path, sum(map(len, members.values())))
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, data in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED, compresslevel=1)


def read_archive(path: str | os.PathLike[str], kind: str, newest: int) -> Any:
    with open(path, "rb") as stream:  # noqa: PTH123
        try:
            with zipfile.ZipFile(stream) as archive:
                _check_size(path, sum(member.file_size for member in archive.infolist()))
                return _content(path, archive, kind, newest)
        except InputError:
            raise
        except (*_DAMAGE, OSError) as error:
            raise damaged(path, kind, error) from None


def damaged(path: str | os.PathLike[str], kind: str, error: Exception) -> InputError:
    return InputError(
        f"{path} is not a {kind} file, or it is damaged or truncated ({error}). "
        "Copy it again, or fit the model anew."
    )


def _content(path: str | os.PathLike[str], archive: zipfile.ZipFile, kind: str, newest: int) -> Any:
    text = archive.read(_DOCUMENT)
    heading = json.loads(text)
    if heading["format"] != kind:
        raise ValueError(f"it holds a {heading['format']}")
    if heading["version"] > newest:
        raise InputError(
            f"{path} has format version {heading['version']}, from a newer workup; this one "
            f"reads up to version {newest}. Upgrade workup to open it."
        )
    arrays: dict[str, Array] = {}

    def resolve(node: dict[str, Any]) -> Any:
        if set(node) != {"array"}:
            return node
        if node["array"] not in arrays:
            arrays[node["array"]] = _array(archive.read(node["array"]))
        return arrays[node["array"]]

    return json.loads(text, object_hook=resolve)["content"]


def _array(data: bytes) -> Array:
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    # NumPy would set aside whatever memory the header asks for before it looks at the data.
    if math.prod(shape) * dtype.itemsize > len(data):
        raise ValueError("an array is shorter than its header says")
    stream.seek(0)
    return np.asarray(np.load(stream, allow_pickle=False))


def _check_size(path: str | os.PathLike[str], n_bytes: int) -> None:
    if n_bytes > MAX_MODEL_BYTES:
        raise InputError(
            f"{path} unpacks to {n_bytes / 2**20:,.0f} MiB, and the limit is "
            f"{MAX_MODEL_BYTES / 2**20:,.0f} MiB. Fit on fewer columns or classes."
        )
