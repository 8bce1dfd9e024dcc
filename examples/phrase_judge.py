"""An example judge, which finds an assistant's voice by one phrase."""

from offscript import Persona
from offscript.judges import Break, BreakKind, Judge, Ruling, SentenceQuery


class PhraseJudge(Judge):
    name = "phrases"

    def kinds(self, persona: Persona | None) -> set[str]:
        return {BreakKind.ASSISTANT_VOICE}

    async def find_breaks(self, query: SentenceQuery) -> Ruling:
        if "how can i help" in query.sentence.words.lower():
            return Ruling([Break(kind=BreakKind.ASSISTANT_VOICE)])
        return Ruling([])


JUDGE = PhraseJudge()
