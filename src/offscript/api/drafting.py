"""The command that turns a system prompt into a persona file."""

import sys
from pathlib import Path
from typing import Unpack

from offscript.api.blocking import run_blocking
from offscript.api.keywords import FileSource, WriterKeywords
from offscript.api.options import Options
from offscript.api.participants import Participants
from offscript.drafting.draft import Draft
from offscript.drafting.persona_file import as_toml
from offscript.drafting.writer import as_read_by
from offscript.errors import InputError, unknown
from offscript.inputs import limits
from offscript.inputs.card_files import is_a_card_file
from offscript.inputs.documents import SYNTAX_BY_ENDING
from offscript.inputs.files import composed, expanded, read_text
from offscript.inputs.persona_files import names_a_file, personas_in_text
from offscript.inputs.personas import LIST_ENDINGS
from offscript.models import Dispatcher, ModelSource
from offscript.runs.memory import MemoryJournal
from offscript.runs.writing import write_together
from offscript.suites.jobs import Needs


def init(
    prompt: FileSource,
    *,
    writer: ModelSource | None = None,
    out: FileSource | None = None,
    **options: Unpack[WriterKeywords],
) -> Path:
    """Writes a commented persona file for a system prompt, or its file. Returns the new path.

    With a `writer`, that LLM reads the prompt, and also proposes facts, questions and pressures.
    """
    if strange := [name for name in options if name not in WriterKeywords.__annotations__]:
        raise InputError(unknown("option", strange[0], WriterKeywords.__annotations__))
    common = Options.parse({"writer": writer, **options})
    source = None if isinstance(prompt, str) and not names_a_file(prompt) else expanded(prompt)
    text = _text_of(source) if source else str(prompt)
    path = expanded(out) if out else Path(f"{source.stem if source else 'persona'}.toml")
    if path.suffix.lower() != ".toml":
        raise InputError(f"--out {path} must end in .toml.")
    if path.exists():
        raise InputError(
            f"{path} exists, and may have your edits. Delete it, or use another --out."
        )
    if not any(map(str.isalpha, text)):
        raise InputError(f"{source or 'the prompt'} has no words. Give the bot's system prompt.")
    draft = Draft.of(text, source or "the prompt")
    if common.has_writer:
        draft = run_blocking(lambda: _with_a_writer(draft, common))
    written = as_toml(draft, source.name if source else "the prompt")
    write_together(path.parent, {path.name: written.encode(errors="replace")})
    if draft.left_out:
        print(
            f"note: {draft.left_out} of the writer's proposals were left out, because the prompt "
            "does not support them or they give away a secret.",
            file=sys.stderr,
        )
    return path


def _text_of(path: Path) -> str:
    if not (path.suffix.lower() in (*SYNTAX_BY_ENDING, *LIST_ENDINGS) or is_a_card_file(path)):
        text = composed(read_text(path, max_bytes=limits.PERSONA_BYTES))
        if not personas_in_text(path, text):
            return text
    raise InputError(
        f"{path} is not a plain prompt. Save the prompt as a .md or .txt file. A card, a "
        "Modelfile or a persona file can be used without init, and offscript show persona prints "
        "how it is read."
    )


async def _with_a_writer(draft: Draft, options: Options) -> Draft:
    needs = Needs(needs_agents=False, needs_judges=False, takes_writer=True)
    dispatcher = Dispatcher(timeout=options.timeout, retries=options.retries)
    participants = Participants([needs], options, dispatcher, watches_files=False)
    try:
        return await as_read_by(participants.journalled(MemoryJournal())["writer"], draft)
    finally:
        await participants.close()
