"""What to do after a run."""

from offscript.assessment.improvements import step_after
from offscript.runs import Run
from offscript.suites.registry import suite_named
from offscript.suites.verdict import NextStep
from offscript.suites.views.commands import command, folder_of
from offscript.suites.views.plain import view_of


def next_step(run: Run, *, has_faults: bool) -> NextStep | None:
    if run.improvement:
        return NextStep(step_after(run.improvement))
    if run.config.command != "check":
        own = (view_of(suite_named(suite)).next_step for suite in run.config.suites)
        return next(filter(None, (step(run, has_faults) for step in own)), None)
    folder = folder_of(run)
    # The study file names the persona, the model and every option. The oldest runs have none.
    has_study = (study := folder / "study.toml").is_file()
    check = ["check", *(("--config", study) if has_study else ("PERSONA", "--model", "MODEL"))]
    if run.config.size == "quick" and not has_faults:
        larger = command(run, *check, "--size", "standard", "--out", f"{folder}-standard")
        return NextStep("Run the standard size, and keep that as your baseline:", [larger])
    after = f"{folder}-after"
    commands = [
        command(run, *check, "--like", folder, "--out", after),
        command(run, "compare", folder, after),
    ]
    first = "Fix these" if has_faults else "Keep this run as a baseline. Make your change"
    return NextStep(f"{first}, then check again and compare:", commands)
