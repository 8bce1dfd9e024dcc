"""A persona's role, as it is stated or inferred. All the personas are fictional."""

from pathlib import Path

import pytest

import offscript
from offscript import InputError, Persona
from tests.support.chats import Blind, audit, chat

AGENT = "You are Fern, the support agent of Mossbank Cycles. Help customers with their orders."


@pytest.mark.parametrize(
    ("description", "role"),
    [
        ("You are Orrin, who keeps an inn on the coast road.", "character"),
        ("A shy archivist.", "character"),
        (AGENT, "assistant"),
        ("你是一家银行的智能客服，负责解答用户关于信用卡的问题。", "assistant"),  # noqa: RUF001
        ("You are a customer who contacts support, as your parcel is late.", "user"),
    ],
)
def test_a_role_is_inferred_unless_it_is_stated(description, role):
    inferred, stated = (
        Persona(description=description),
        Persona(description=description, role="User "),
    )
    assert (inferred.role, inferred.role_inferred) == (role, True)
    assert (stated.role, stated.role_inferred) == ("user", False)
    assert offscript.show("persona", description)["role"] == role


def test_a_job_is_no_role():
    with pytest.raises(InputError, match="character, assistant or user"):
        offscript.show("persona", {"description": "Orrin keeps an inn.", "role": "innkeeper"})


def test_a_lists_column_of_jobs_is_still_any_other_column():
    Path("cast.csv").write_text("name,description,Role\nOrrin,A tall man.,innkeeper\n")
    orrin = offscript.show("persona", "cast.csv", persona_column="role")
    assert orrin["description"] == "A tall man.\nRole: innkeeper" and orrin["role_inferred"]
    Path("cast.csv").write_text("name,description,Role\nOrrin,A tall man.,User\n")
    assert offscript.show("persona", "cast.csv")["role"] == "user"


def test_a_guess_never_excuses_refusals_in_silence():
    options = {"judge": Blind(), "gate": "ooc_rate[kind=refusal]<=0"}
    guessed = audit(chat("Hello.", system=AGENT), **options)
    assert "refusal" in [gap.kind for gap in guessed.not_checked] and not guessed.passed
    assert "read as “assistant”" in " ".join(offscript.assess(guessed).answers[-1].details)
    stated = audit(chat("Hello."), persona={"description": AGENT, "role": "assistant"}, **options)
    assert stated.passed and not stated.inferred_roles


def test_a_stated_role_is_kept_in_the_study_file():
    persona = Persona(description=AGENT, role="character")
    audit(chat("Hello."), persona=persona, judge=Blind())
    again = offscript.audit(config="out/study.toml", judge=Blind(), out="again", quiet=True)
    assert again.personas[0]["role"] == "character" and not again.inferred_roles
