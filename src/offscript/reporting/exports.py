"""What `export` writes. CSV, JSONL and Parquet are written a row at a time."""

import csv
import json
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from offscript.assessment import Assessment, assess
from offscript.chats.cases import cases_of
from offscript.errors import InputError, unknown
from offscript.inputs.cases import file_of_fine_turns
from offscript.inputs.formulas import inert
from offscript.reporting import charts, papers
from offscript.runs import Run
from offscript.runs.flat import FlatTable
from offscript.runs.folder import PAPER
from offscript.runs.writing import drafts_in, write_together, writing


def _csv(table: FlatTable, path: Path) -> None:
    # The mark at the start makes Excel read it as UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(inert, table.columns))
        for row in table.scalar_rows():
            writer.writerow(inert(cell) if isinstance(cell, str) else cell for cell in row.values())


def _lines(rows: Iterable[dict[str, Any]], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def _parquet(table: FlatTable, path: Path) -> None:
    import polars

    with tempfile.TemporaryDirectory() as folder:
        _lines(table.scalar_rows(), lines := Path(folder, "rows.jsonl"))
        polars.scan_ndjson(lines, schema=polars.Schema(table.scalar_columns)).sink_parquet(path)


_ROWS: dict[str, Callable[[FlatTable, Path], None]] = {
    "csv": _csv,
    "jsonl": lambda table, path: _lines(table.rows(), path),
    "parquet": _parquet,
}
_TEXTS = {"latex": papers.latex, "markdown": papers.markdown, "bib": papers.bibtex}
_ENDINGS = {"latex": "tex", "markdown": "md"}
_SPELLINGS = {"tex": "latex", "md": "markdown", "bibtex": "bib"}


def _paper_folder(run: Run, form: str | None, out: Path | None) -> Path:
    if form or (out and out.suffix and not out.is_dir()):
        raise InputError(
            "--table paper writes a folder with every format. Leave out --format, and name a "
            "folder as --out."
        )
    assessment = assess(run)
    if not has_paper_tables(assessment):
        raise InputError(f"{run.out} has no score of a published method. Use --table results.")
    texts = {
        "tables.tex": papers.latex(assessment, of_the_paper=True),
        "tables.md": papers.markdown(assessment, of_the_paper=True),
        "papers.bib": papers.bibtex(assessment),
    }
    files = {name: text.encode() for name, text in texts.items()}
    write_together(
        folder := out or run.out / PAPER, files | charts.svg_files(assessment, of_the_paper=True)
    )
    return folder


def _cases(run: Run, form: str | None, out: Path | None) -> Path:
    path = out or run.out
    path = path / "cases.jsonl" if path.is_dir() or not path.suffix else path
    if (form or "jsonl").lower() != "jsonl" or path.suffix.lower() != ".jsonl":
        raise InputError(
            "cases are written as JSONL. Leave out --format, and end any --out file in .jsonl."
        )
    paths = (path, file_of_fine_turns(path))
    with writing(path), drafts_in(path.parent) as drafts:
        with ExitStack() as stack:
            files = [stack.enter_context((drafts / one.name).open("wb")) for one in paths]
            for case in cases_of(run):
                files[case.fine].write(case.as_line().encode(errors="replace"))
        for one in paths:
            (drafts / one.name).replace(one)
    return path


def has_paper_tables(assessment: Assessment) -> bool:
    return any(papers.paper_tables(assessment, suite) for suite in assessment.suites)


def write_export(run: Run, form: str | None, table: str | None, out: Path | None) -> Path:
    """Writes what was asked for, and returns its path. A file is replaced only by a whole one."""
    if table == "paper":
        return _paper_folder(run, form, out)
    if table == "cases":
        return _cases(run, form, out)
    path = out or run.out
    in_folder = path.is_dir() or not path.suffix
    form = (form or ("csv" if in_folder else path.suffix[1:])).lower()
    form = _SPELLINGS.get(form, form)
    if form not in (known := [*_ROWS, *_TEXTS, "svg"]):
        raise InputError(unknown("format", form, known))
    if form not in _ROWS and table not in (None, "results"):
        raise InputError(f"--format {form} is made from the results. Leave out --table.")
    if form == "svg":
        if not in_folder:
            raise InputError("each chart gets a file of its own. Name a folder as --out.")
        folder = out or run.out / "charts"
        write_together(folder, charts.svg_files(assess(run)))
        return folder
    name = (table or "units") if form in _ROWS else "papers" if form == "bib" else "results"
    ending = _ENDINGS.get(form, form)
    if in_folder:
        path /= f"{name}.{ending}"
    elif path.suffix.lower() not in (f".{ending}", f".{form}"):
        raise InputError(
            f"--out {path} does not end in .{ending}. Change its ending, or change --format."
        )
    if form in _TEXTS:
        write_together(path.parent, {path.name: _TEXTS[form](assess(run)).encode()})
        return path
    rows = run.for_sharing.table(name)
    with writing(path), drafts_in(path.parent) as drafts:
        _ROWS[form](rows, drafts / path.name)
        (drafts / path.name).replace(path)
    return path
