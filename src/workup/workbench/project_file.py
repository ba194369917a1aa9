"""The project file: a zip of one JSON document and the files that it names by their digests."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, StringConstraints, ValidationError

from workup._utils.limits import MAX_PROJECT_BYTES, MAX_UPLOAD_BYTES
from workup._utils.records import Record, complaint
from workup.errors import InputError
from workup.workbench.attempts import new_folder
from workup.workbench.uploads import digest

FORMAT, FORMAT_VERSION = "workup project", 1

_DOCUMENT, _MAX_DOCUMENT_BYTES = "project.json", 50_000_000
# A zip that is encrypted, or packed in an unknown way, raises a RuntimeError.
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_UNREADABLE = (*_BAD_ZIP, LookupError, ValueError, TypeError)


def _bare(name: str) -> str:
    if name in ("", "..") or Path(name).name != name:
        raise ValueError(f"{name!r} is not a plain file name")
    return name


class StoredFile(Record):
    name: Annotated[str, AfterValidator(_bare)]
    sha256: Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]

    @classmethod
    def at(cls, path: Path) -> "StoredFile":
        return cls(name=path.name, sha256=digest(path))

    @property
    def member(self) -> str:
        return f"files/{self.sha256}"


class StoredResult(Record):
    value: Any
    notices: list[str]
    files: list[StoredFile]


class StoredProject(Record):
    format: Literal["workup project"] = "workup project"
    version: Literal[1] = 1
    workup: str  # the version that made the results, which alone can show them
    typed: dict[str, Mapping[str, Mapping[str, str]]]  # by sheet, row and field
    uploads: dict[str, StoredFile]  # by box
    results: dict[str, StoredResult]  # by job

    @property
    def files(self) -> list[StoredFile]:
        return [*self.uploads.values(), *(f for each in self.results.values() for f in each.files)]


def write_project(path: Path, project: StoredProject, sources: Mapping[str, Path]) -> None:
    """`sources` has the file for each member."""
    text = project.model_dump_json(indent=1).encode()
    _check_size(path, len(text), _MAX_DOCUMENT_BYTES)
    _check_size(
        path, sum(sources[f.member].stat().st_size for f in project.files), MAX_PROJECT_BYTES
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_DOCUMENT, text)
        for member, source in sources.items():
            archive.write(source, member)
    _check_size(path, path.stat().st_size, MAX_UPLOAD_BYTES)  # or it could not be opened again


@contextmanager
def reading_project(path: Path) -> Iterator[tuple[StoredProject, zipfile.ZipFile]]:
    """Within the block, content that does not fit is put down to damage too."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, archive.getinfo(_DOCUMENT).file_size, _MAX_DOCUMENT_BYTES)
            document = json.loads(archive.read(_DOCUMENT))
            if document["format"] == FORMAT and document["version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path.name} was saved by a newer version of workup. Upgrade workup to open "
                    "it. Your work on this page is unchanged."
                )
            project = StoredProject.model_validate(document)
            sizes = (archive.getinfo(file.member).file_size for file in project.files)
            _check_size(path, sum(sizes), MAX_PROJECT_BYTES)
            yield project, archive
    except InputError:
        raise
    except _UNREADABLE as error:
        cause = f" ({complaint(error)})" if isinstance(error, ValidationError) else ""
        raise InputError(
            f"{path.name} is not a saved project, or it is damaged{cause}. Choose a file that "
            "“Save the project” made. Your work on this page is unchanged."
        ) from error


def unpacked(archive: zipfile.ZipFile, files: Iterable[StoredFile]) -> Path:
    """A new folder with those files. No name of the zip's own is ever used as a path."""
    folder = new_folder()
    for file in files:
        with archive.open(file.member) as source, (folder / file.name).open("xb") as copy:
            shutil.copyfileobj(source, copy)
    return folder


def _check_size(path: Path, n_bytes: int, limit: int) -> None:
    if n_bytes > limit:
        raise InputError(
            f"{path.name} is too large for a project: it needs {n_bytes / 1e6:,.0f} MB where the "
            f"limit is {limit / 1e6:,.0f} MB. Keep its files separately, or use fewer cases."
        )
