"""Write a file whole or not at all."""

import hashlib
import os
import secrets
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]

_MAX_LINKS = 40
_FATAL = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
_drafts: set[Path] = set()


def write_file(path: FilePath, data: bytes) -> None:
    with replacing(path) as stream:
        stream.write(data)


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a stream whose bytes replace `path` only if the block ends without an error.

    A device, a pipe or an open descriptor cannot be replaced, so it is written as it stands.
    """
    if is_stream(path):
        descriptor = descriptor_of(path)
        number = os.open(path, os.O_WRONLY) if descriptor is None else os.dup(descriptor)
        with os.fdopen(number, "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    draft = target.with_name(f".workup-{secrets.token_hex(6)}.tmp")
    try:
        with _removed_afterwards(draft):
            with draft.open("xb") as stream:
                old = (target if target.exists() else draft).stat()
                _permit(draft, 0o600, old.st_gid)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            _permit(draft, old.st_mode, old.st_gid)
            draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


def is_stream(path: FilePath) -> bool:
    return Path(path).is_char_device() or Path(path).is_fifo() or descriptor_of(path) is not None


def descriptor_of(path: FilePath) -> int | None:
    """The open descriptor that a name such as /dev/stdout or /dev/fd/3 stands for."""
    name = Path(path)
    for _ in range(_MAX_LINKS):
        if name.name.isdecimal() and name.parent.resolve() == Path("/dev/fd").resolve():
            return int(name.name)
        if not name.is_symlink():
            break
        name = name.parent / name.readlink()
    return None


def _permit(path: Path, mode: int, group: int) -> None:
    """The group stays the same, so that a shared file stays shared."""
    with suppress(OSError):
        if os.name == "posix":
            os.chown(path, -1, group)
    with suppress(PermissionError):  # memory sticks and some shared drives have no modes
        path.chmod(mode)


@contextmanager
def _removed_afterwards(draft: Path) -> Iterator[None]:
    """Even if a signal ends the program, which would skip every `finally`."""
    may_handle = threading.current_thread() is threading.main_thread()
    unhandled = [each for each in _FATAL if may_handle and signal.getsignal(each) == signal.SIG_DFL]
    _drafts.add(draft)
    for each in unhandled:
        signal.signal(each, _remove_drafts_and_end)
    try:
        yield
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)
        for each in unhandled:
            signal.signal(each, signal.SIG_DFL)


def _remove_drafts_and_end(number: int, _frame: object) -> None:
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def digest_of(path: Path) -> str | None:
    if not path.is_file():  # a pipe can be read only once
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
