"""What to do after a run, with the whole command."""

from pathlib import Path

from offscript.runs import Run
from offscript.suites.registry import suite_named
from offscript.suites.verdict import NextStep
from offscript.suites.views.commands import command, folder_of
from offscript.suites.views.plain import view_of


def next_step(run: Run, *, has_faults: bool) -> NextStep | None:
    if run.improvement:
        return _after_improving(run)
    if run.config.command == "check":
        return _after_a_check(run, has_faults)
    own = (view_of(suite_named(suite)).next_step for suite in run.config.suites)
    if step := next(filter(None, (step(run, has_faults) for step in own)), None):
        return step
    if run.config.command == "run" and run.config.models and run.personas:
        return _change_and_compare(run, has_faults, "run", *run.config.suites, *_inputs(run))
    return None


def _inputs(run: Run) -> list[str | Path]:
    """Returns the words that name the persona, the model and every option of the run."""
    if (study := folder_of(run) / "study.toml").is_file():
        return ["--config", study]
    # The oldest runs have no study file.
    return [*["--persona"] * (run.config.command == "run"), "PERSONA", "--model", "MODEL"]


def _after_a_check(run: Run, has_faults: bool) -> NextStep:
    folder, check = folder_of(run), ["check", *_inputs(run)]
    if run.config.size == "quick" and not has_faults:
        larger = command(run, *check, "--size", "standard", "--out", f"{folder}-standard")
        return NextStep("Run the standard size, and keep that as your baseline:", [larger])
    return _change_and_compare(run, has_faults, *check, "--like", folder)


def _change_and_compare(run: Run, has_faults: bool, *again: object) -> NextStep:
    folder = folder_of(run)
    after = f"{folder}-after"
    first = "Edit the persona to fix the faults"
    if not has_faults:
        first = "Keep this run as your baseline. Make your change"
    commands = [command(run, *again, "--out", after), command(run, "compare", folder, after)]
    return NextStep(f"{first}, then test again and compare:", commands)


def _after_improving(run: Run) -> NextStep:
    improvement, folder = run.improvement or {}, folder_of(run)
    if improvement["confirmed"]:
        check = ["check", improvement["file"], "--model", *run.config.models]
        check += (word for judge in run.config.judges for word in ("--judge", judge))
        if "temperature" in improvement:
            check += ["--temperature", improvement["temperature"]]
        text = "Read the replies in the report. Then check the edited persona, for a new baseline:"
        return NextStep(text, [command(run, *check, "--out", f"{folder}-check")])
    if not (larger := improvement.get("larger")):
        return NextStep("Try again with an LLM as --writer, or with a larger model.")
    size = ["--size", larger["size"], "--out", f"{folder}-{larger['size']}"]
    return NextStep(
        "Try an LLM as --writer or a larger model, or search for longer:",
        [command(run, "improve", *_inputs(run), *size)],
    )
