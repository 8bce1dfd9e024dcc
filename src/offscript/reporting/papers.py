"""A run's results for a paper: wide tables as LaTeX or Markdown, and what to cite."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from offscript.assessment import Assessment
from offscript.assessment.wide import WideTable, wide_table
from offscript.errors import InputError, one_line
from offscript.reporting.markdown import escaped, pipe_table, with_interval
from offscript.reporting.marks import MARK, footnotes
from offscript.runs import Result
from offscript.suites.views.figures import interval_text, value_text

_COLUMNS, _ROWS = 4, 24  # Of a table that fits on a page.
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


def _tables(assessment: Assessment) -> list[WideTable]:
    tables = (wide_table(assessment.run, suite) for suite in assessment.suites)
    if not (filled := [table for table in tables if table.rows]):
        raise InputError(f"{assessment.run.out} has no score to put in a table. See its report.")
    return filled


def _caption(table: WideTable, assessment: Assessment) -> str:
    paper, judges = table.suite.paper, assessment.run.config.judges
    parts = [
        f"{table.suite.title} ({paper.short})." if paper else f"{table.suite.title}.",
        "Each score has its 95% interval, and an arrow points to what is better.",
        "Unscored is the largest share that a score of the row had to leave out.",
    ]
    return " ".join([*parts, f"Judged by {', '.join(judges)}."] if judges else parts)


def _unscored(cells: Sequence[Result | None]) -> str:
    lost = max((row.lost_share for row in cells if row), default=0)
    return "<1%" if 0 < lost < 0.01 else f"{lost:.0%}"


def _reasons(table: WideTable, assessment: Assessment) -> dict[str, list[str | None]]:
    """Returns, for each cell, why its score does not count."""
    return {
        name: [assessment.why_not_counted(row) if row else None for row in own]
        for name, own in table.rows.items()
    }


def _marked(text: str, reason: str | None) -> str:
    return f"{text} {MARK}" if reason else text


def markdown(assessment: Assessment) -> str:
    parts = []
    for table in _tables(assessment):
        reasons = _reasons(table, assessment)
        rows = [
            (name, *map(_marked, map(with_interval, own), reasons[name]), _unscored(own))
            for name, own in table.rows.items()
        ]
        parts.append(pipe_table(("Model", *table.columns, "Unscored"), rows))
        parts += map(escaped, footnotes((n, why) for n in reasons for why in reasons[n]))
        parts.append(escaped(_caption(table, assessment)))
    parts += (f"> Warning: {escaped(warning.text)}" for warning in assessment.bias_warnings)
    return "\n\n".join(parts) + "\n"


def latex(assessment: Assessment) -> str:
    parts = [_OPENING]
    for table in _tables(assessment):
        parts += _floats(table, _caption(table, assessment), _reasons(table, assessment))
    parts += (f"Warning: {_tex(warning.text)}\n" for warning in assessment.bias_warnings)
    return "\n".join([*parts, "\\offscriptend\n"])


def _floats(table: WideTable, caption: str, reasons: dict[str, list[str | None]]) -> Iterator[str]:
    """Yields the table in as many parts as it takes to fit on pages."""
    for first in range(0, len(table.columns), _COLUMNS):
        shown = slice(first, first + _COLUMNS)
        headings = [*map(_heading, table.columns[shown]), "Unscored"]
        names = [name for name, own in table.rows.items() if any(own[shown])]
        rows = [
            [
                rf"\raggedright {_tex(name)}",
                *map(_cell, table.rows[name][shown], reasons[name][shown]),
                _tex(_unscored(table.rows[name][shown])),
            ]
            for name in names
        ]
        for top in range(0, len(rows), _ROWS):
            if top:
                yield r"\clearpage"  # LaTeX can hold only so many tables back.
            on_page = names[top : top + _ROWS]
            notes = footnotes((name, why) for name in on_page for why in reasons[name][shown])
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


def _cell(row: Result | None, reason: str | None) -> str:
    return (
        _stacked(_tex(_marked(value_text(row), reason)), _tex(interval_text(row))) if row else "--"
    )


def _tex(text: str) -> str:
    """Escapes text. A long name may break after a slash or a colon."""
    spelt = "".join(map(_tex_character, one_line(text, 600)))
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
