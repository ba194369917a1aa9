"""Save all that the page holds as one file, and open it another day."""

from pathlib import Path

from htmltools import Tag, tags

from workup import __version__
from workup.errors import notify
from workup.workbench.attempts import new_folder
from workup.workbench.page import Page
from workup.workbench.project_file import (
    StoredFile,
    StoredProject,
    StoredResult,
    reading_project,
    unpacked,
    write_project,
)
from workup.workbench.wording import Control

_BOX, _NAME = "project", "project.workup-project"
_HOLDS_DATA = (
    "One file with your uploads, all that you typed, and the results that are up to date. "
    "It holds the patients' data and is not encrypted, so keep it as safe as the original files."
)
_LEFT_OUT = "Some results no longer match your inputs. If you save now, they are left out."


def project_view(page: Page) -> Tag:
    question = "Replace everything on this page with the saved project?"
    return tags.section(
        page.upload(_BOX, Control("Open a saved project"), lambda p: _open(page, p), question),
        tags.div(
            page.offer("Save the project", lambda: _save(page)),
            tags.small(_HOLDS_DATA),
            page.live(lambda: tags.small(tags.b(_LEFT_OUT)) if _has_stale_results(page) else None),
        ),
        class_="beside",
        aria_label="Project",
    )


def _has_stale_results(page: Page) -> bool:
    return any(job.is_stale() for job in page.jobs.values())


def _save(page: Page) -> Path:
    sources: dict[str, Path] = {}

    def entry(path: Path) -> StoredFile:
        sources[(file := StoredFile.at(path)).member] = path
        return file

    project = StoredProject(
        workup=__version__,
        typed={name: sheet.rows() for name, sheet in page.sheets.items()},
        uploads={
            key: entry(path)
            for key, box in page.uploads.items()
            if key != _BOX and (path := box.path())
        },
        results={
            name: StoredResult(
                value=job.schema.dump_python(done.value, mode="json"),
                notices=list(done.notices),
                files=[entry(file) for file in sorted(done.folder.iterdir())],
            )
            for name, job in page.jobs.items()
            if (done := job.fresh())
        },
    )
    write_project(path := new_folder() / _NAME, project, sources)
    return path


def _open(page: Page, path: Path) -> None:
    """The whole file is read before anything on the page changes."""
    with reading_project(path) as (project, archive):
        typed = {page.sheets[name]: rows for name, rows in project.typed.items()}
        files = {
            page.uploads[key]: unpacked(archive, [file]) / file.name
            for key, file in project.uploads.items()
        }
        results = {
            name: (
                unpacked(archive, result.files),
                page.jobs[name].schema.validate_python(result.value),
                tuple(result.notices),
            )
            for name, result in project.results.items()
            if project.workup == __version__
        }
    for sheet in page.sheets.values():
        sheet.fill(typed.get(sheet, {}))
    for box in page.uploads.values():
        box.use(files.get(box))
    for name, job in page.jobs.items():  # in the page's order, since each builds on earlier ones
        job.restore(results.get(name))
    if project.results and not results:
        notify(
            "Another version of workup saved this project. Your files and all that you typed are "
            "back, but not the results. Press the buttons again to make them."
        )
