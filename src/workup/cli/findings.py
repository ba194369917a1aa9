"""The flags that ask for figures, and the showing of them: summary, JSON and report."""

import hashlib
import json
import shlex
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import typer

Report = Annotated[
    Path | None, typer.Option(metavar="HTML", help="Also write a report to this file.")
]
Json = Annotated[bool, typer.Option("--json", help="Print every figure of the report as JSON.")]
By = Annotated[
    list[str] | None,
    typer.Option(metavar="COL", help="A column that defines subgroups. Repeatable."),
]
Healthy = Annotated[
    str | None,
    typer.Option(metavar="LABEL", help="The class without disease. Guessed by default."),
]


@dataclass(frozen=True)
class Showing:
    report: Path | None
    title: str
    note: str | None = None
    as_json: bool = False
    subgroups: bool = False
    source: Mapping[str, Any] = field(default_factory=dict)

    @property
    def full(self) -> bool:
        return self.report is not None or self.as_json or self.subgroups

    def saved(self, what: str, path: Path) -> None:
        print(f"Saved the {what} to {path}", file=sys.stderr if self.as_json else sys.stdout)

    def show(self, result: dict[str, Any]) -> None:
        if self.source:
            result = result | {"source": self.source}
        if self.report is not None:
            from workup.report.policy.page import write_report

            write_report(result, self.report, title=self.title, note=self.note)
            self.saved("report", self.report)
        if self.as_json:
            print(json.dumps(result, indent=2, allow_nan=False))
        else:
            print("\n".join(_summary(result, self.subgroups)))


def source(context: typer.Context, files: Iterable[Path | None]) -> dict[str, Any]:
    """What would repeat this run: its command, and a digest of each input."""
    words = ["workup", str(context.info_name)]
    for parameter in context.command.params:
        value = context.params[str(parameter.name)]
        if value == parameter.default or value is None:
            continue
        flag = parameter.opts[:1] if parameter.param_type_name == "option" else []
        for each in value if isinstance(value, list | tuple) else [value]:
            words += flag if each is True else [*flag, str(each)]
    digests = {str(path): _digest(path) for path in files if path is not None}
    return {"command": shlex.join(words), "sha256": digests}


def _digest(path: Path) -> str | None:
    if not path.is_file():  # a pipe can be read only once
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _summary(result: Mapping[str, Any], subgroups: bool) -> list[str]:
    from workup.report import wording

    lines = ["", f"On {wording.method(result)}:"]
    for name, strategy in {"policy": result["policy"], **result["rivals"]}.items():
        accuracy = strategy["accuracy"]
        lines.append(
            f"  {wording.STRATEGIES[name]:<19}accuracy {wording.percent(accuracy['value'])} "
            f"(95% interval {100 * accuracy['low']:.1f} to {wording.percent(accuracy['high'])}), "
            f"mean spend {wording.money(strategy['mean_cost']['value'])} "
            f"on {strategy['mean_tests']['value']:.1f} tests"
        )
    if result["saved_model"]:
        lines.append(wording.saved_model(result["saved_model"]))
    if result["policy"]["referred"]["value"]:
        lines.append(wording.referrals(result["policy"]))
    lines += [
        f"Sensitivity for {str(row['label'])!r}: {wording.share(row['sensitivity'])}"
        for row in result["classes"]
    ]
    if subgroups:
        lines += ["", "By subgroup:"]
        lines += [
            f"  {row['column']!r} {row['level']!r}, {row['cases']:,} cases: "
            f"accuracy {wording.share(row['accuracy'])}, "
            f"sensitivity {wording.share(row['sensitivity'])}, "
            f"mean spend {wording.money(row['mean_cost']['value'])}"
            for row in result["subgroups"]
        ]
    lines += ["", *result["verdict"]]
    if (gaps := result.get("gaps")) and gaps["cases"]:
        least, most = map(wording.percent, gaps["accuracy_range"])
        lines.append(
            f"For {wording.percent(gaps['share'])} of cases the policy ordered a result that "
            f"nobody recorded. With those results, accuracy could be from {least} to {most}."
        )
    return [*lines, f"Misses take {str(result['healthy'])!r} as the healthy class (--healthy)."]
