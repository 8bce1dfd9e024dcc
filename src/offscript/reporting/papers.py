"""A run's results for a paper: wide tables as LaTeX or Markdown, and what to cite."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

from offscript.assessment import Assessment
from offscript.assessment.wide import wide_table
from offscript.errors import InputError, one_line
from offscript.reporting.markdown import escaped, pipe_table, with_interval
from offscript.reporting.marks import MARK, PUBLISHED_MARK, Caveat, caveat_on, footnotes, marked
from offscript.runs import Result
from offscript.suites.base import Suite
from offscript.suites.tables import PUBLISHED, ScoreTable
from offscript.suites.views.figures import interval_text, value_text

_COLUMNS, _ROWS = 4, 24  # Of a table that fits on a page.
_FLOATS = 6  # LaTeX can hold only so many tables back.
_SYMBOLS = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # After a line break they would be its options.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    MARK: r"\dag{}",
    PUBLISHED_MARK: r"\ddag{}",
    "·": r"$\cdot$",
    "−": "$-$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "–": "--",
    "—": "---",
    "…": r"\ldots{}",
    "“": "``",
    "”": "''",
    "‘": "`",
    "’": "'",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "ł": r"\l{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_OPENING = r"""% Compile this file alone, or \input it. It needs no package.
\makeatletter
\ifx\@nodocument\relax
  \def\offscriptend{}
\else
  \documentclass{article}
  \setlength{\textwidth}{17cm}\setlength{\oddsidemargin}{0cm}
  \begin{document}
  \def\offscriptend{\end{document}}
\fi
\makeatother
"""


def paper_tables(assessment: Assessment, suite: Suite) -> list[ScoreTable]:
    tables = suite.paper.tables(assessment.run) if suite.paper else ()
    return [table for table in tables if table.has_a_score_of_ours]


def _tables(assessment: Assessment, of_the_paper: bool) -> list[tuple[ScoreTable, str]]:
    """Returns each table with its caption."""
    found = [
        (table, _caption(table, suite, assessment))
        for suite in assessment.suites
        for table in (
            paper_tables(assessment, suite) if of_the_paper else [wide_table(assessment.run, suite)]
        )
        if table.rows
    ]
    if not found:
        raise InputError(f"{assessment.run.out} has no score to put in a table. See its report.")
    return found


def _caption(table: ScoreTable, suite: Suite, assessment: Assessment) -> str:
    judges = assessment.run.config.judges
    has_arrows = any(column[-1] in "↑↓" for column in table.columns)
    parts = [
        f"{table.title} ({suite.paper.short})." if suite.paper else f"{table.title}.",
        f"Each score has its 95% interval{', and an arrow points to what is better' * has_arrows}.",
        "Unscored is the largest share that a score of the row had to leave out.",
        table.note,
        f"Judged by {', '.join(judges)}." if judges else "",
    ]
    return " ".join(filter(None, parts))


def _is_published(cells: Sequence[Result | None]) -> bool:
    return any(row and row.condition == PUBLISHED for row in cells)


def _name(name: str, cells: Sequence[Result | None]) -> str:
    return f"{name}, as published" if _is_published(cells) else name


def _unscored(cells: Sequence[Result | None]) -> str:
    lost = max((row.lost_share for row in cells if row), default=0)
    return "–" if _is_published(cells) else "<1%" if 0 < lost < 0.01 else f"{lost:.0%}"


def _notes(
    table: ScoreTable, names: Sequence[str], shown: slice, assessment: Assessment
) -> list[str]:
    """A published figure is named by its column too, as only some of a row may compare."""
    caveats: list[tuple[str, Caveat | None]] = []
    for name in names:
        own = [caveat_on(row, assessment) for row in table.rows[name][shown]]
        is_mixed = _is_published(table.rows[name]) and len(set(filter(None, own))) > 1
        columns = table.columns[shown]
        caveats += zip((f"{name} ({c})" if is_mixed else name for c in columns), own, strict=True)
    return footnotes(caveats)


def markdown(assessment: Assessment, *, of_the_paper: bool = False) -> str:
    def cell(row: Result | None) -> str:
        text = value_text(row) if _is_published([row]) else with_interval(row)
        return marked(text, caveat_on(row, assessment))

    parts = []
    for table, caption in _tables(assessment, of_the_paper):
        rows = [(_name(n, own), *map(cell, own), _unscored(own)) for n, own in table.rows.items()]
        parts += [f"## {escaped(table.title)}"] * of_the_paper
        parts.append(pipe_table(("Model", *table.columns, "Unscored"), rows))
        parts += map(escaped, _notes(table, list(table.rows), slice(None), assessment))
        parts.append(escaped(caption))
    parts += (f"> Warning: {escaped(warning.text)}" for warning in assessment.bias_warnings)
    return "\n\n".join(parts) + "\n"


def latex(assessment: Assessment, *, of_the_paper: bool = False) -> str:
    floats = [
        part
        for table, caption in _tables(assessment, of_the_paper)
        for part in _floats(table, caption, assessment)
    ]
    parts = [_OPENING]
    for number, part in enumerate(floats, start=1):
        parts += [part, r"\clearpage"] if number % _FLOATS == 0 else [part]
    parts += (f"Warning: {_tex(warning.text)}\n" for warning in assessment.bias_warnings)
    return "\n".join([*parts, "\\offscriptend\n"])


def _floats(table: ScoreTable, caption: str, assessment: Assessment) -> Iterator[str]:
    """Yields the table in as many parts as it takes to fit on pages."""
    width = math.ceil(len(table.columns) / math.ceil(len(table.columns) / _COLUMNS))
    for first in range(0, len(table.columns), width):
        shown = slice(first, first + width)
        headings = [*map(_heading, table.columns[shown]), "Unscored"]
        names = [name for name, own in table.rows.items() if any(own[shown])]
        rows = [
            [
                rf"\raggedright {_tex(_name(name, own))}",
                *(_cell(row, caveat_on(row, assessment)) for row in own),
                _tex(_unscored(own)),
            ]
            for name in names
            for own in [table.rows[name][shown]]
        ]
        for top in range(0, len(rows), _ROWS):
            notes = _notes(table, names[top : top + _ROWS], shown, assessment)
            lines = [
                r"\begin{table}[htbp]\centering\small",
                rf"\caption{{{_tex(caption)}}}",
                rf"\begin{{tabular}}{{p{{4.5cm}}{'c' * len(headings)}}}\hline",
                " & ".join(["Model", *headings]) + r" \\ \hline",
                *(" & ".join(row) + r" \\[3pt]" for row in rows[top : top + _ROWS]),
                r"\hline\end{tabular}",
                *(rf"\par{{\footnotesize {_tex(note)}}}" for note in notes),
                r"\end{table}",
            ]
            yield "\n".join(lines) + "\n"


def _stacked(upper: str, lower: str) -> str:
    return rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{upper}\\{{\scriptsize {lower}}}\end{{tabular}}"


def _heading(column: str) -> str:
    metric, _, rest = column.partition(" (")
    return _stacked(_tex(metric), _tex(f"({rest}")) if rest else _tex(metric)


def _cell(row: Result | None, caveat: Caveat | None) -> str:
    value = _tex(marked(value_text(row), caveat))
    return (
        value if row is None or _is_published([row]) else _stacked(value, _tex(interval_text(row)))
    )


def _tex(text: str) -> str:
    """Escapes text. A long name may break after a slash or a colon."""
    spelt = "".join(map(_tex_character, one_line(text, 900)))
    return re.sub(r"(?<=[/:])(?=\w)", r"\\allowbreak{}", spelt)


def _tex_character(character: str) -> str:
    if character in _SYMBOLS or " " <= character <= "~":
        return _SYMBOLS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"(U+{ord(character):04X})"  # LaTeX stops at a character that it has no font for.


def bibtex(assessment: Assessment) -> str:
    papers = [suite.paper for suite in assessment.suites if suite.paper]
    if not papers:
        raise InputError(f"{assessment.run.out} ran no published method, so it has none to cite.")
    entries = []
    for paper in papers:
        surname, word = paper.authors[0].split()[-1], re.split(r"\W", paper.title)[0]
        fields = {
            "title": f"{{{paper.title}}}",
            "author": " and ".join(paper.authors),
            "year": paper.year,
            "eprint": paper.arxiv,
            "archivePrefix": "arXiv",
            "url": f"https://arxiv.org/abs/{paper.arxiv}",
        }
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
        entries.append(f"@misc{{{surname.lower()}{paper.year}{word.lower()},\n{lines}}}\n")
    return "\n".join(entries)
