"""What a suite stores of chats that it held itself."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from offscript.chats.auditor import Auditor
from offscript.chats.findings import accepted_of, doubts_of, findings_of
from offscript.inputs import Persona
from offscript.inputs.masking import secrets_of
from offscript.runs import Result, Unit
from offscript.runs.scored import Scored
from offscript.suites.jobs import Output


def output_of(
    scored: Sequence[Scored],
    compute: Callable[[list[Unit]], list[Result]],
    auditor: Auditor,
    personas: Mapping[str, Persona],
    as_played: Iterable[Persona],
) -> Output:
    """`as_played` are the personas with each chat's values, which may be secrets."""
    units = [unit for _, of_reply in scored for unit in of_reply]
    has_tools = any(exchange.tools for exchange, _ in scored)
    return Output(
        personas=[persona.as_dict() | {"name": name} for name, persona in personas.items()],
        exchanges=[exchange for exchange, _ in scored],
        units=units,
        results=compute(units),
        findings=list(findings_of(scored)),
        doubts=list(doubts_of(scored)),
        accepted=list(accepted_of(scored)),
        not_checked=[
            gap
            for persona in personas.values()
            for gap in auditor.not_checked(persona, has_tools=has_tools)
        ],
        secrets=sorted({secret for persona in as_played for secret in secrets_of(persona)}),
        inferred_roles={one.role.value for one in personas.values() if one.role_inferred},
    )
