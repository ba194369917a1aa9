"""Lets the pages read the same on the built site as in a repository's own viewer."""

import re


def on_page_markdown(markdown: str, **_: object) -> str:
    """In a table, a viewer needs `a\\|b` for a bar within code. MkDocs would show the backslash."""
    row, code = re.compile(r"^\|.*", re.MULTILINE), re.compile(r"`[^`]*`")
    return row.sub(
        lambda line: code.sub(lambda span: span[0].replace("\\|", "|"), line[0]), markdown
    )
