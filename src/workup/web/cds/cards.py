"""Cards and draft orders, in the form that CDS Hooks asks for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from workup.data.codes import Code
from workup.web.cds.calls import Call

_MAX_SUMMARY = 139
# What Markdown would act on: anywhere, in an address, and at the start of a line.
_MARKUP = re.compile(r"[\\`*_\[\]<>&~|#$@]|:(?=//)|(?<=www)\.|^[-+=]", re.I)
_NUMBERED = re.compile(r"^(\d+)([.)](?: |$))")


def escaped(text: str) -> str:
    r"""One line of Markdown that shows just this text.

    >>> print(escaped("Na+ [mmol/L] is <5"))
    Na+ \[mmol/L\] is \<5
    """
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


@dataclass(frozen=True)
class Card:
    """All of its words are plain text. `lists` are under their headings."""

    summary: str
    paragraphs: Sequence[str] = ()
    lists: Mapping[str, Sequence[str]] = field(default_factory=dict)
    warns: bool = False
    suggestion: Mapping[str, Any] | None = None

    def to_dict(self, model: str) -> dict[str, Any]:
        summary, paragraphs = " ".join(self.summary.split()), self.paragraphs
        if len(summary) > _MAX_SUMMARY:
            summary, paragraphs = summary[: _MAX_SUMMARY - 1] + "…", [summary, *paragraphs]
        blocks = [escaped(text) for text in paragraphs if text]
        for heading, items in self.lists.items():
            if items:
                blocks += [f"**{heading}**", "\n".join(f"- {escaped(item)}" for item in items)]
        card: dict[str, Any] = {
            "summary": summary,
            "detail": "\n\n".join([*blocks, "workup is not an approved medical device."]),
            "indicator": "warning" if self.warns else "info",
            # Here too, since a system may hide the detail.
            "source": {"label": f"workup model {model} (not an approved medical device)"},
        }
        if self.suggestion:
            card |= {"suggestions": [self.suggestion], "selectionBehavior": "at-most-one"}
        return card


def ordering(tests: Sequence[tuple[str, Code]], call: Call) -> dict[str, Any]:
    """The suggestion to order these tests, each a title and a code. A round goes together."""
    shared: dict[str, Any] = {
        "resourceType": "ServiceRequest",
        "status": "draft",
        "intent": "proposal",
        "subject": {"reference": f"Patient/{call.patient_id}"},
    }
    if encounter := call.context.encounter_id:
        shared["encounter"] = {"reference": f"Encounter/{encounter.removeprefix('Encounter/')}"}
    actions = []
    for title, code in tests:
        coding = {key: part for key, part in code._asdict().items() if part}
        resource = shared | {"code": {"coding": [coding], "text": title}}
        actions.append({"type": "create", "description": f"Order {title}", "resource": resource})
    label = f"Order {', '.join(title for title, _ in tests)}"
    return {"label": label, "isRecommended": True, "actions": actions}
