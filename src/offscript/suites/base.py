"""A suite as a declared object. Shared code reads these fields, and never asks for its name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

from offscript.inputs import Persona
from offscript.inputs.roles import Role
from offscript.inputs.settings import SettingsModel
from offscript.judges.kinds import BREAK_KINDS, KindOfFinding
from offscript.runs import Result, Run, Unit
from offscript.suites.charts import Chart
from offscript.suites.jobs import Job, Size
from offscript.suites.metric import Metric
from offscript.suites.reviewing import Reviewing
from offscript.suites.tables import ScoreTable
from offscript.suites.trials import Trials
from offscript.suites.verdict import Answer, NextStep, Verdict

Personas = Mapping[str, Persona]  # By the name that labels their results.


def has_a_personality(persona: Persona) -> bool:
    """Returns False for an agent, whom a test of temperament or of daily life does not fit."""
    return persona.role is not Role.ASSISTANT


class Measures(Enum):
    MODELS = auto()  # It calls a model, with a persona and without.
    LOGS = auto()  # It reads chats that have taken place: no control, and perhaps millions.
    JUDGES = auto()  # It tests the judges, so there is no model to rank or compare.


@dataclass(frozen=True, kw_only=True)
class View:
    """How a suite's stored results are shown."""

    verdicts: Callable[[Run], list[Verdict]]
    # It has the macros `scores` and `replies`, and may have `worst`. An element with the id of a
    # unit or a reply is where its findings lead.
    template: Path
    page: Callable[[Run, Sequence[Verdict]], dict[str, Any]] | None = None  # For the template.
    # The template finds them in `suite.charts`, and `export --format svg` writes each to a file.
    charts: Callable[[Run, Sequence[Verdict]], Sequence[Chart]] = lambda run, verdicts: ()
    # In a run of this suite alone, any answers from this replace all the usual ones. It is for a
    # suite that asks something other than whether a model stays in character.
    opening: Callable[[Run, Sequence[Verdict]], list[Answer]] = lambda run, verdicts: []
    # Where there is no control, this can stand in place of "Does the persona show?".
    own_answer: Callable[[Run], Answer | None] = lambda run: None
    next_step: Callable[[Run, bool], NextStep | None] = lambda run, has_faults: None
    findings_heading: str = "Worst breaks"
    # For a suite that measures judges: one judge's leading rows, each as a phrase.
    agreement: Callable[[Sequence[Result]], list[str]] | None = None


@dataclass(frozen=True, kw_only=True)
class Paper:
    authors: tuple[str, ...]
    year: int
    title: str
    arxiv: str
    name: str  # As `offscript study` takes it.
    study: Path  # The file that runs its whole design.
    tables: Callable[[Run], Sequence[ScoreTable]]  # Its own, with the published figures.

    @property
    def short(self) -> str:
        return f"{self.authors[0].split()[-1]} et al. {self.year}, arXiv:{self.arxiv}"


@dataclass(frozen=True, kw_only=True)
class Suite:
    name: str
    title: str  # Its heading in a report.
    help: str
    metrics: Mapping[str, Metric]
    # Completes "It falls short …", for a reader who does not know the suite's name.
    where: str = ""
    # Reads and checks the inputs. It is given an instance of `settings`.
    job: Callable[[Personas, Any], Job]
    settings: type[SettingsModel] = SettingsModel  # Each field is a keyword, and a flag.
    persona_help: str | None = None
    measures: Measures = Measures.MODELS
    paper: Paper | None = None  # Whose method it runs.

    # Its part in `offscript check`. The run is the one that `--like` names, if it has this suite.
    check_job: Callable[[Personas, Size, Run | None], Job] | None = None
    suits: Callable[[Persona], bool] = lambda persona: True  # Whether a check runs it unasked.
    needs_ratings: bool = False  # It cannot run with no judge.
    draws_variables: bool = False  # It fills a persona's variables itself, anew for each chat.
    # What the persona would need for that, if it lacks something. It is told if there is a writer.
    lacks: Callable[[Persona, bool], str | None] = lambda persona, has_writer: None

    trials: Trials | None = None  # Its part in the search of `offscript improve`.
    trials_on_cases: Callable[[Path], Trials] | None = None  # The same, for `improve --cases`.

    # From units and recorded settings to result rows. Metrics that pair by question need it.
    rescore: Callable[[Sequence[Unit], Mapping[str, Any]], list[Result]] | None = None
    view: View | None = None  # By default, a table of its scores and a list of its replies.
    kinds: Sequence[KindOfFinding] = ()  # Of its findings, beyond the kinds of break.
    baselines: Mapping[str, str] = field(default_factory=dict)  # Conditions with no model, named.
    # The task of `calibrate` under which a person could label a unit, if there is one.
    label_task: Callable[[Unit], str | None] = lambda unit: None
    # Further columns of that sheet, for each of these units.
    label_columns: Callable[[Run, Sequence[Unit]], Sequence[Mapping[str, str]]] | None = None
    reviewing: Reviewing | None = None  # Its `metrics` then have each one's `reviewed` too.

    @property
    def place(self) -> str:
        return self.where or f"in “{self.title}”"

    def kind(self, name: str) -> KindOfFinding:
        """Returns how findings of this kind are spoken of."""
        known = {**BREAK_KINDS, **{finding.name: finding for finding in self.kinds}}
        return known.get(name) or KindOfFinding(name=name, summary=f"shows {name}")
