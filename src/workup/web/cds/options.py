"""What the user says about the service. Light to import, since `--help` does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from workup.errors import InputError

DEFAULT_WINDOW = "24h"  # too short a window repeats a test; too long a one trusts a stale result
_URL = re.compile(r"https?://(?:\[[0-9a-fA-F:.]+\]|(?P<name>[\w.-]+))(?::\d+)?(?:/[^\s?#]*)?")


@dataclass(frozen=True)
class HookOptions:
    windows: Sequence[str] = ()
    trust_keys: Path | None = None
    public_url: str | None = None

    def __post_init__(self) -> None:
        if self.public_url is None:
            return
        if not _URL.fullmatch(self.public_url):
            raise InputError(
                "--public-url needs an address such as https://cds.example.org, "
                f"not {self.public_url!r}."
            )
        if self.trust_keys is None:
            raise InputError("--public-url needs --trust-keys, which says who may call.")

    @property
    def hosts(self) -> list[str]:
        """The name that a proxy may pass on as the Host."""
        match = _URL.fullmatch(self.public_url or "")
        return [match["name"]] if match and match["name"] else []
