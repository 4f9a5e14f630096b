"""Reports and their forms: terminal text, Markdown, LaTeX, CSV and HTML. Users' text stays text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tabulate import tabulate

from dynact4d.base.errors import InputError
from dynact4d.base.files import atomic_path

_FIT_TO_LINE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


class Number(NamedTuple):
    """A cell that sorts by `value` and is set to the right."""

    text: str
    value: float | None = None

    def __str__(self) -> str:
        return self.text


Cell = str | Number


def number(value: float | None, style: str) -> Number:
    """`value` in a format such as ".3f", or a dash."""
    return Number("-") if value is None else Number(format(value, style), value)


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[Cell]]
    note: str = ""

    @property
    def numeric(self) -> list[bool]:
        return [any(isinstance(cell, Number) for cell in column) for column in zip(*self.rows)]

    def texts(self, escape: Callable[[str], str]) -> list[list[str]]:
        """The headers, then the rows."""
        return [list(map(escape, self.headers)), *([escape(str(cell)) for cell in row] for row in self.rows)]


class Picture(NamedTuple):
    """`address` is a data URI."""

    title: str
    address: str


@dataclass(frozen=True)
class Document:
    """A report.

    Attributes:
        details: tables that the terminal shows only on request.
        records: one for each figure, unrounded, for CSV.
        pictures: draws the plots, which only HTML has.
    """

    title: str
    facts: dict[str, str]
    tables: list[Table]
    records: list[dict[str, Any]]
    details: list[Table] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    pictures: Callable[[], list[Picture]] = list

    def save(self, path: Path) -> None:
        """Write the form that the path's suffix names."""
        text = renderer(path)(self)
        with atomic_path(path) as partial:
            partial.write_bytes(text.encode("utf-8", "replace"))


def as_text(document: Document, *, details: bool = True) -> str:
    def plain(text: str) -> str:
        return "".join(character if character.isprintable() else " " for character in text)

    blocks = [
        "\n".join(map(plain, [document.title, *(f"  {key}: {fact}" for key, fact in document.facts.items())]))
    ]
    for table in document.tables + document.details * details:
        blocks.append(
            "\n".join(filter(None, [plain(table.title), _grid(table, plain, "simple"), plain(table.note)]))
        )
    return "\n\n".join(blocks + [f"Warning: {plain(warning)}" for warning in document.warnings]) + "\n"


def as_markdown(document: Document) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~#$@!]|:(?=\S)|(?<=www)\.", r"\\\g<0>", " ".join(text.split()))

    blocks = [f"# {escape(document.title)}"]
    blocks += ["\n".join(f"- {key}: {escape(fact)}" for key, fact in document.facts.items())]
    blocks += [f"**Warning:** {escape(warning)}" for warning in document.warnings]
    for table in document.tables + document.details:
        blocks += [f"## {escape(table.title)}", _grid(table, escape, "pipe"), escape(table.note)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_latex(document: Document) -> str:
    def escape(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(_LATEX)).replace("--", "-{}-")

    facts = [f"{key}: {fact}." for key, fact in document.facts.items()]
    context = " ".join(facts + [f"Warning: {warning}." for warning in document.warnings])
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for table in document.tables + document.details:
        header, *rows = (" & ".join(row) + r" \\" for row in table.texts(escape))
        columns = "".join("r" if numeric else "l" for numeric in table.numeric)
        caption = escape(f"{document.title}: {table.title}. {table.note} {context}")
        lines += ["", r"\begin{table}[ht]", r"\centering\small", rf"\caption{{{caption}}}"]
        lines += [
            rf"{_FIT_TO_LINE}{{\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            header,
            r"\midrule",
            *rows,
            r"\bottomrule",
        ]
        lines += [r"\end{tabular}}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def as_csv(document: Document) -> str:
    def inert(value: Any) -> Any:
        """A spreadsheet runs text that starts like a formula."""
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    file = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons cannot start a cell inside a name.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([*document.records[:1], *(map(inert, record.values()) for record in document.records)])
    return file.getvalue()


def as_html(document: Document) -> str:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("dynact4d.scoring"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return templates.get_template("page.html").render(document=document)


_FORMS: dict[str, Callable[[Document], str]] = {
    ".html": as_html,
    ".csv": as_csv,
    ".md": as_markdown,
    ".tex": as_latex,
    ".txt": as_text,
}


def renderer(path: Path) -> Callable[[Document], str]:
    """The form for a file of this name."""
    if path.suffix.lower() not in _FORMS:
        raise InputError(f"{path}: a report's name must end in one of {', '.join(_FORMS)}")
    return _FORMS[path.suffix.lower()]


def _grid(table: Table, escape: Callable[[str], str], style: str) -> str:
    header, *rows = table.texts(escape)
    sides = ["right" if numeric else "left" for numeric in table.numeric]
    return tabulate(rows, header, style, disable_numparse=True, colalign=sides)
