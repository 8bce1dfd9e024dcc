"""A promptfoo assertion. promptfoo starts Python anew for each, so each loads the judge again."""

from pathlib import Path

import offscript

PERSONA = Path(__file__).parent.parent / "mara.toml"


def get_assert(output, context):
    messages = [{"role": "user", "content": context["vars"]["question"]}]
    ruling = offscript.Guard(PERSONA).check(messages, output)
    reasons = (
        [finding.message for finding in ruling.findings] or ruling.problems or ["In character."]
    )
    return {"pass": ruling.ok, "score": float(ruling.ok), "reason": " ".join(reasons)}
