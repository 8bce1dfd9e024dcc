"""What to do after a run."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from offscript.assessment.improvements import step_after
from offscript.runs import Run
from offscript.suites.base import Measures


@dataclass(frozen=True)
class NextStep:
    text: str
    commands: Sequence[str] = ()  # Ready to paste into a shell.


def next_step(run: Run, measures: Measures, *, has_faults: bool) -> NextStep | None:
    if run.improvement:
        return NextStep(step_after(run.improvement))
    if measures is Measures.LOGS:
        review = "A judge can err: mark replies in the report, for offscript review to correct it."
        return NextStep(review if has_faults else "Put it under pressure with offscript check.")
    if run.config.command != "check":
        return None
    folder = run.out.absolute()
    if Path.cwd() in folder.parents:
        folder = folder.relative_to(Path.cwd())
    # The study file names the persona, the model and every option. The oldest runs have none.
    has_study = (study := folder / "study.toml").is_file()
    check = ["check", *(("--config", study) if has_study else ("PERSONA", "--model", "MODEL"))]

    def command(*words: object) -> str:
        return run.mask(shlex.join(["offscript", *map(str, words)]))

    if run.config.size == "quick" and not has_faults:
        larger = command(*check, "--size", "standard", "--out", f"{folder}-standard")
        return NextStep("Run the standard size, and keep that as your baseline:", [larger])
    after = f"{folder}-after"
    commands = [
        command(*check, "--like", folder, "--out", after),
        command("compare", folder, after),
    ]
    first = "Fix these" if has_faults else "Keep this run as a baseline. Make your change"
    return NextStep(f"{first}, then check again and compare:", commands)
