"""The parts of the page. Each is declared once, with its behaviour, and joined to every session."""

import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import quote

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, reactive, render, ui

from workup._utils.limits import MAX_UPLOAD_BYTES
from workup.workbench.attempts import Attempt, attempt
from workup.workbench.jobs import Job
from workup.workbench.sheets import Sheet
from workup.workbench.uploads import Upload, stored
from workup.workbench.wording import Control, Wording

Value = TypeVar("Value")
_OFFER = "saved"


class Reply(NamedTuple):
    """What an action may tell the browser to do. `workbench.js` has a handler for each kind."""

    kind: str
    about: str | int


class Page:
    def __init__(self) -> None:
        self._views: dict[str, Callable[[], TagChild]] = {}
        self._actions: dict[str, Callable[[Any], object]] = {"edit": self._edit}
        self._offered: dict[str, Path] = {}
        self._session: Session | None = None
        self.sheets: dict[str, Sheet] = {}
        self.uploads: dict[str, Upload] = {}
        self.jobs: dict[str, Job[Any]] = {}
        # Element id to text, for cells that change beside controls which must not be redrawn.
        self.texts: list[Callable[[], Mapping[str, str]]] = []
        self.reworded = Wording()

    def part(self, wording: Wording) -> Self:
        """The same page, where messages name the controls of this part."""
        part = copy(self)
        part.reworded = wording
        return part

    def sheet(self, name: str) -> Sheet:
        return self.sheets.setdefault(name, Sheet(name))

    def box(self, key: str) -> Upload:
        return self.uploads.setdefault(key, Upload())

    def downloads(self, name: str) -> dict[str, Path]:
        """The files of a job's result, or the one that a button has just made."""
        if name == _OFFER:
            return self._offered
        done = self.jobs[name].done() if name in self.jobs else None
        return {file.name: file for file in done.folder.iterdir()} if done else {}

    def live(self, view: Callable[[], TagChild], **attributes: Any) -> Tag:
        """Redrawn whenever what it shows changes."""
        self._views[key := f"view{len(self._views)}"] = view
        return ui.output_ui(key, **attributes)

    def messages(self, error: str, notices: Iterable[str] = ()) -> TagList:
        problem = tags.p(self.reworded(error), class_="error") if error else None
        others = (self.reworded(notice) for notice in notices if notice not in error)
        return TagList(problem, *(tags.p(notice, class_="notice") for notice in others))

    def said(self, outcome: Callable[[], Attempt[object]]) -> Tag:
        return self.live(lambda: self.messages(outcome().error, outcome().notices), role="status")

    def button(
        self, label: str, action: Callable[[], object], class_: str = "", confirm: str | None = None
    ) -> Tag:
        """`confirm` is a question to ask first, if anything has been typed or uploaded."""
        self._actions[key := f"button{len(self._actions)}"] = lambda _: action()
        return ui.input_action_button(key, label, class_=class_, data_confirm=confirm)

    def offer(self, label: str, write: Callable[[], Path]) -> Tag:
        """A button that makes a file to download. A link could overtake what was just typed."""
        outcome = reactive.Value(Attempt[Path]())

        def send() -> Reply | None:
            outcome.set(made := attempt(write))
            if made.value is None:
                return None
            if earlier := self._offered.pop(made.value.name, None):
                shutil.rmtree(earlier.parent, ignore_errors=True)
            self._offered[made.value.name] = made.value
            return Reply("download", _address(_OFFER, made.value))

        return tags.div(self.button(label, send), self.said(outcome))

    def upload(
        self,
        key: str,
        about: Control,
        take: Callable[[Path], object] = lambda _: None,
        confirm: str | None = None,
        optional: bool = False,
    ) -> Tag:
        """`take` gets the file under its own name. If it refuses, the last file stays in use."""
        box = self.box(key)

        def keep(file: Mapping[str, str]) -> None:
            path = stored(received := Path(file["datapath"]), Path(file["name"]).name)
            received.unlink()
            take(path)
            box.path.set(path)

        def in_use() -> TagChild:
            return tags.b(path.name) if (path := box.path()) else "No file"

        self._actions[key] = lambda files: box.outcome.set(attempt(keep, files[0]))
        limit = f"This file was not used: it is over the limit of {MAX_UPLOAD_BYTES // 10**6} MB."
        return tags.div(
            tags.label(about.label, for_=key),
            tags.div(
                ui.input_file(key, None, button_label="Choose a file…", width="auto"),
                self.live(in_use, class_="in-use"),
                self.button("Remove", lambda: box.use(None), "remove") if optional else None,
                class_="controls",
            ),
            tags.small(about.hint),
            tags.p(limit, class_="error too-large", role="alert", hidden=True),
            self.said(box.outcome),
            class_="upload",
            data_confirm_file=confirm,
        )

    def job(
        self,
        name: str,
        job: Job[Any],
        label: str,
        primary: bool = True,
        said_before: Callable[[], Collection[str]] = tuple,
    ) -> Tag:
        """Its button, its progress, and what it had to say."""
        self.jobs[name] = job

        def progress() -> TagChild:
            if (now := job.progress()) is None:
                return None
            bar = tags.progress(
                value=now.done if now.total and now.total > 1 else None, max=now.total
            )
            return tags.label(bar, f" {now.description}…")

        def outcome() -> TagChild:
            stale = f"Out of date: you have changed something since. Press “{label}” again."
            notices = done.notices if (done := job.fresh()) else ()
            return TagList(
                tags.p(stale, class_="stale") if job.is_stale() else None,
                self.messages(job.failure(), [n for n in notices if n not in said_before()]),
            )

        start = self.button(label, job.start, "btn-primary" if primary else "")
        controls = tags.div(start, self.button("Cancel", job.cancel, "cancel"), self.live(progress))
        return tags.div(controls.add_class("controls"), self.live(outcome, role="status"), id=name)

    def serve(self, input: Inputs, output: Outputs, session: Session) -> None:
        for key, view in self._views.items():
            _draw(output, key, view)
        for key, action in self._actions.items():
            _on(session, input[key], action)

        @reactive.effect
        async def take_over() -> None:
            """An older tab would go on showing inputs that are no longer the ones in use."""
            older, self._session = self._session, session
            if older is not None:
                await older.close()

        @reactive.effect
        async def send_texts() -> None:
            texts = {key: text for source in self.texts for key, text in source().items()}
            await session.send_custom_message("texts", dict(texts))

    def _edit(self, batch: Mapping[str, Any]) -> Reply:
        for sheet, row, field, text in batch["cells"]:
            self.sheets[sheet].edit(row, field, text)
        return Reply("received", batch["number"])


def _draw(output: Outputs, key: str, view: Callable[[], TagChild]) -> None:
    @output(id=key, suspend_when_hidden=False)
    @render.ui
    def draw() -> Any:
        return view()


def _on(session: Session, event: Callable[[], Any], action: Callable[[Any], object]) -> None:
    @reactive.effect(priority=1)
    @reactive.event(event)
    async def act() -> None:
        if isinstance(reply := action(event()), Reply):
            await session.send_custom_message(reply.kind, {"about": reply.about})


def distinct(source: Callable[[], Value]) -> Callable[[], Value]:
    """Like a calculation, but those that depend on it are left alone while it stays equal."""
    latest = reactive.calc(source)
    with reactive.isolate():
        announced = reactive.Value(latest())

    @reactive.effect(priority=2)
    def announce() -> None:
        now = latest()
        with reactive.isolate():
            if now != announced():
                announced.set(now)

    def current() -> Value:
        announced()
        with reactive.isolate():
            return latest()

    return current


def step(title: str, *parts: TagChild) -> Tag:
    return tags.section(tags.h2(title), *parts)


def fields(*parts: TagChild) -> Tag:
    return tags.div(*parts, class_="fields")


def folded(title: str, *parts: TagChild, is_open: bool = False) -> Tag:
    return tags.details(tags.summary(title), *parts, open=is_open)


def download(job: str, file: Path, label: str) -> Tag:
    """A file in the folder of that job's result."""
    return tags.a(label, href=_address(job, file), download="", class_="btn btn-default")


def _address(job: str, file: Path) -> str:
    return f"files/{job}/{quote(file.name)}"
