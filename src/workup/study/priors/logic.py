"""Boolean expressions and `if ... then ...` statements. They are parsed, never run as code."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from workup._utils.arrays import Bools
from workup._utils.limits import MAX_GENES, MAX_RULE_BYTES, at_most
from workup.data.values import fold, tidy
from workup.errors import InputError, listed, suggestion
from workup.tables.delimited import find_encoding

_GRAMMAR = r"""
    rule: NAME "," any
    statement: "if"i any ","? "then"i any "."?
    ?any: all (("|" | "or"i) all)*
    ?all: term (("&" | "and"i) term)*
    ?term: ("!" | "not"i) term -> negation
         | NAME -> gene
         | (CONSTANT | TRUE | FALSE) -> constant
         | "(" any ")"
    NAME: /[^\W\d]\w*([.-]\w+)*/
    CONSTANT: "0" | "1"
    TRUE: "true"i
    FALSE: "false"i
    %ignore " "
"""
_EXAMPLES = {"rule": "Mdm2, !ATM & (p53 | Wip1)", "statement": "if ATM and not Wip1 then p53"}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", start=list(_EXAMPLES))


def parse(line: str, kind: str, where: str) -> Tree[Token]:
    try:
        return _parser().parse(line, start=kind)
    except UnexpectedInput as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        rest = line[error.pos_in_stream or 0 :][:30]
        fault = "it ends too soon" if ended else f"cannot read {rest!r}"
        raise InputError(
            f"{where}: {fault}. A {kind} looks like {_EXAMPLES[kind]!r}, and is made of genes, "
            "0, 1, brackets, & (and), | (or) and ! (not)."
        ) from None


def evaluate(expression: Tree[Token], values: Mapping[str, Bools], where: str) -> Bools:
    """(states,): the expression's value. No recursion, so any depth of brackets will do."""
    n_states = len(next(iter(values.values())))
    done: dict[int, Bools] = {}
    for node in expression.iter_subtrees():
        first = node.children[0]
        if node.data == "gene":
            if first not in values:
                raise InputError(
                    f"{where}: unknown gene {str(first)!r}. {suggestion(first, values)}"
                )
            value = values[str(first)]
        elif node.data == "constant":
            value = np.full(n_states, str(first).lower() in ("1", "true"))
        else:
            parts = [done.pop(id(child)) for child in node.children]
            combined = np.any(parts, axis=0) if node.data == "any" else np.all(parts, axis=0)
            value = np.asarray(~combined if node.data == "negation" else combined)
        done[id(node)] = value
    return done[id(expression)]


def gene_states(genes: Sequence[str]) -> dict[str, Bools]:
    """Each gene's value in all 2 ** genes states. The first gene is the highest bit."""
    if isinstance(genes, str) or not len(genes):
        raise InputError(f"Give the genes as a list of names, not {genes!r}.")
    at_most(MAX_GENES, len(genes), "genes", "Keep to the part of the pathway that matters.")
    if len(set(genes)) < len(genes):
        raise InputError(f"A gene is named twice among {listed(genes, MAX_GENES)}.")
    states = np.arange(2 ** len(genes))
    return {gene: (states >> (len(genes) - 1 - bit)) & 1 == 1 for bit, gene in enumerate(genes)}


def read_rules(path: str | os.PathLike[str]) -> str:
    file = Path(path)
    if file.exists() and not file.is_file():
        raise InputError(f"{file} is a folder or a pipe. Name a saved file of rules.")
    at_most(MAX_RULE_BYTES, file.stat().st_size, f"bytes in {file}", "Is it a file of rules?")
    return file.read_text(find_encoding(file), errors="replace")


def rule_lines(text: str, source: str) -> Iterator[tuple[str, str]]:
    """Each line that is no comment, blank or BoolNet header, with its place for messages."""
    at_most(MAX_RULE_BYTES, len(text), f"characters in {source}", "Is it a list of rules?")
    for number, written in enumerate(text.splitlines(), start=1):
        line = tidy(written.partition("#")[0])
        if line and fold(line).replace(" ", "") not in ("targets,factors", "targets,functions"):
            yield line, f"{source}, line {number}"
