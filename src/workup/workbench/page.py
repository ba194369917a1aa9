"""The parts of the page. Each is declared once, with its behaviour, and joined to every session."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, reactive, render, ui

from workup._utils.limits import MAX_UPLOAD_BYTES
from workup.workbench.attempts import Attempt, attempt, new_folder
from workup.workbench.jobs import Job
from workup.workbench.sheets import Sheet

Value = TypeVar("Value")


class Page:
    def __init__(self) -> None:
        self._views: dict[str, Callable[[], TagChild]] = {}
        self._actions: dict[str, Callable[[Any], object]] = {"edit": self._edit}
        self._sheets: dict[str, Sheet] = {}
        self._session: Session | None = None
        self.jobs: dict[str, Job[Any]] = {}
        # Element id to text, for cells that change beside controls which must not be redrawn.
        self.texts: Callable[[], Mapping[str, str]] = dict

    def sheet(self, name: str) -> Sheet:
        return self._sheets.setdefault(name, Sheet(name))

    def live(self, view: Callable[[], TagChild], **attributes: Any) -> Tag:
        """Redrawn whenever what it shows changes."""
        self._views[key := f"view{len(self._views)}"] = view
        return ui.output_ui(key, **attributes)

    def said(self, outcome: Callable[[], Attempt[object]]) -> Tag:
        return self.live(lambda: messages(outcome().error, outcome().notices), role="status")

    def button(
        self, label: str, action: Callable[[], object], class_: str = "", confirm: str | None = None
    ) -> Tag:
        """`confirm` is a question to ask first, if anything has been typed or uploaded."""
        self._actions[key := f"button{len(self._actions)}"] = lambda _: action()
        return ui.input_action_button(key, label, class_=class_, data_confirm=confirm)

    def upload(self, key: str, label: str, take: Callable[[Path], object]) -> Tag:
        """`take` gets the file under its own name. What it says is shown under the control."""
        outcome = reactive.Value(Attempt[object]())

        def keep(file: Mapping[str, str]) -> object:
            return take(Path(file["datapath"]).rename(new_folder() / Path(file["name"]).name))

        self._actions[key] = lambda files: outcome.set(attempt(keep, files[0]))
        limit = f"The file is larger than the limit of {MAX_UPLOAD_BYTES // 10**6} MB."
        refusal = tags.p(limit, class_="error too-large", role="alert", hidden=True)
        control = ui.input_file(key, label, width="100%")
        return tags.div(control, refusal, self.said(outcome), class_="upload")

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
            stale = "Out of date: an input has changed since this was made."
            notices = done.notices if (done := job.fresh()) else ()
            return TagList(
                tags.p(stale, class_="stale") if job.is_stale() else None,
                messages(job.failure(), [each for each in notices if each not in said_before()]),
            )

        start = self.button(label, job.start, "btn-primary" if primary else "")
        controls = tags.div(start, self.button("Cancel", job.cancel, "cancel"), self.live(progress))
        return tags.div(controls.add_class("controls"), self.live(outcome, role="status"), id=name)

    def serve(self, input: Inputs, output: Outputs, session: Session) -> None:
        for key, view in self._views.items():
            _draw(output, key, view)
        for key, action in self._actions.items():
            _on(input[key], action)

        @reactive.effect
        async def take_over() -> None:
            """An older tab would go on showing inputs that are no longer the ones in use."""
            older, self._session = self._session, session
            if older is not None:
                await older.close()

        @reactive.effect
        async def send_texts() -> None:
            await session.send_custom_message("texts", dict(self.texts()))

    def _edit(self, cells: Iterable[list[str]]) -> None:
        for sheet, row, field, text in cells:
            self._sheets[sheet].edit(row, field, text)


def _draw(output: Outputs, key: str, view: Callable[[], TagChild]) -> None:
    @output(id=key, suspend_when_hidden=False)
    @render.ui
    def draw() -> Any:
        return view()


def _on(event: Callable[[], Any], action: Callable[[Any], object]) -> None:
    @reactive.effect(priority=1)
    @reactive.event(event)
    def act() -> None:
        action(event())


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


def messages(error: str, notices: Iterable[str] = ()) -> TagList:
    problem = tags.p(error, class_="error") if error else None
    others = (notice for notice in notices if notice not in error)
    return TagList(problem, *(tags.p(notice, class_="notice") for notice in others))


def named(path: Path | None, *remarks: str) -> TagChild:
    return None if path is None else tags.p(tags.b(path.name), *(f" · {each}" for each in remarks))


def step(title: str, *parts: TagChild) -> Tag:
    return tags.section(tags.h2(title), *parts)


def fields(*parts: TagChild) -> Tag:
    return tags.div(*parts, class_="fields")


def folded(title: str, *parts: TagChild, is_open: bool = False) -> Tag:
    return tags.details(tags.summary(title), *parts, open=is_open)


def download(job: str, file: Path, label: str) -> Tag:
    """A file in the folder of that job's result."""
    return tags.a(
        label, href=f"files/{job}/{quote(file.name)}", download="", class_="btn btn-default"
    )
