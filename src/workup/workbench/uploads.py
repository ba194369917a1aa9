"""The files that a user gave. Equal files get equal paths, so a result outlasts a wrong upload."""

import hashlib
import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import gettempdir

from shiny import reactive

from workup.data.names import Names
from workup.errors import InputError, listed
from workup.workbench.attempts import Attempt


class Upload:
    """A box's file in use, and what was said about the last one that it was given."""

    def __init__(self) -> None:
        self.path = reactive.Value[Path | None](None)
        self.outcome = reactive.Value(Attempt[object]())

    def use(self, path: Path | None) -> None:
        self.path.set(path and stored(path))
        self.outcome.set(Attempt())


def digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def stored(path: Path, name: str | None = None) -> Path:
    """A copy whose path depends only on its content and its name."""
    copy = Path(gettempdir(), f"tmp{digest(path)[:32]}", name or path.name)
    if not copy.exists():
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(path, copy)
    return copy


def refuse_other_columns(path: Path, named: Iterable[str], columns: list[str], clear: str) -> None:
    """Before a file replaces what was typed. `clear` is the button that empties the table."""
    known = Names(columns)
    if absent := [name for name in dict.fromkeys(named) if name and known.find(name) is None]:
        raise InputError(
            f"{path.name} was not used, and the table is unchanged. It names columns that your "
            f"cases do not have: {listed(absent, 5)}. It may belong to another study. "
            f"To use it anyway, press “{clear}” and upload it again."
        )
