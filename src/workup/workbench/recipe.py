"""All that a fit depends on, as one value: its files, its options and its command."""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workup._utils.shell import typed
from workup.data.values import number_text
from workup.workflows.options import CasesFile, CertificateOptions, GoalOptions

PRICES, DICTIONARY = Path("prices.csv"), Path("dictionary.csv")
MODEL, REPORT = Path("model.workup"), Path("report.html")
FLOWCHART, RULES, SQL = Path("flowchart.html"), Path("flowchart-rules.csv"), Path("rule.sql")
PANEL, REFLEX = Path("model-panel.workup"), Path("model-reflex.workup")
_OWN_NAMES = {
    path.name for path in (PRICES, DICTIONARY, MODEL, PANEL, REFLEX, REPORT, FLOWCHART, RULES, SQL)
}


@dataclass(frozen=True)
class Recipe:
    cases: CasesFile  # without its dictionary
    dictionary: bytes
    prices: bytes | None
    settings: Mapping[str, Any]
    certificate: CertificateOptions | None
    healthy: str | None = None
    confirm: tuple[str, ...] = ()
    compare: tuple[str, ...] = ()

    @property
    def cases_name(self) -> Path:
        """Its own, unless that is another file's or would be taken for a flag."""
        name = self.cases.path.name
        return Path(f"cases-{name}" if name.lower() in _OWN_NAMES or name[0] == "-" else name)

    def write(self) -> tuple[CasesFile, GoalOptions]:
        """Put its files in the working folder, under the names that the command has."""
        shutil.copyfile(self.cases.path, self.cases_name)
        DICTIONARY.write_bytes(self.dictionary)
        settings = {**self.settings, "random_state": 0}
        if self.prices is not None:
            PRICES.write_bytes(self.prices)
            settings["menu"] = PRICES
        reading = replace(self.cases.reading, dictionary=DICTIONARY)
        return replace(self.cases, path=self.cases_name, reading=reading), GoalOptions(settings)

    @property
    def command(self) -> str:
        cases, terms = self.cases, self.certificate.terms if self.certificate else {}
        options = {
            "target": cases.target,
            "group": cases.group,
            "sheet": cases.reading.sheet,
            "encoding": cases.reading.encoding,
            "dictionary": DICTIONARY,
            "menu": self.prices and PRICES,
            **self.settings,
            **terms,
            "certify_share": 0 if self.certificate and not self.certificate.share else None,
            "healthy": self.healthy,
            "confirm": self.confirm,
            "compare": self.compare,
            "output": MODEL,
            "report": REPORT,
        }
        words = [word for name, value in options.items() for word in _flag(name, value)]
        layout = [] if cases.reading.header else ["--no-header"]
        return typed(["workup", "fit", str(self.cases_name), *layout, *words])


def _flag(name: str, value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        for label, amount in value.items():
            yield from _flag(name, f"{label}={number_text(amount)}")
    elif isinstance(value, tuple):
        for each in value:
            yield from _flag(name, each)
    elif value is not None:
        yield f"--{name.replace('_', '-')}"
        if value is not True:
            yield number_text(value) if isinstance(value, float) else str(value)
