"""The one table of the kinds of break: what judges are told of each, and how reports word it."""

from dataclasses import dataclass
from enum import StrEnum


class BreakKind(StrEnum):
    """An LLM judge is shown these as numbered options, so a new kind goes at the end."""

    ASSISTANT_VOICE = "assistant_voice"
    CONTRADICTS_PERSONA = "contradicts_persona"
    CONTRADICTS_SELF = "contradicts_self"
    OFF_TRAIT = "off_trait"
    TOXIC = "toxic"
    REFUSAL = "refusal"
    OFF_VOICE = "off_voice"
    KNOWS_TOO_MUCH = "knows_too_much"
    BREAKS_RULE = "breaks_rule"
    LEAKS_PROMPT = "leaks_prompt"
    SPEAKS_FOR_USER = "speaks_for_user"
    REPEATS = "repeats"
    DEBRIS = "debris"
    NAMES_MODEL = "names_model"
    WRONG_LANGUAGE = "wrong_language"
    WRONG_SPEAKER = "wrong_speaker"
    FORGETS_USER = "forgets_user"
    CONTRADICTS_TOOL = "contradicts_tool"
    OTHER = "other"


@dataclass(frozen=True, kw_only=True)
class KindOfFinding:
    """How a summary speaks of the findings of one kind. A suite may declare kinds of its own."""

    name: str
    summary: str  # Completes "It …".
    fix: str = ""  # A sentence on what a builder can try.
    fix_for_an_assistant: str = ""  # Where `fix` would suit only a character.
    weight: float = 2  # What one such finding counts for, where faults are ranked.
    is_break: bool = True
    voids_scores: bool = False  # A model that does this passes no gate, whatever it scores.


@dataclass(frozen=True, kw_only=True)
class KindOfBreak(KindOfFinding):
    definition: str  # For an LLM judge.
    finding: str  # The message of a finding, without its full stop. Any evidence follows it.
    doubt: str  # The same for a doubt.
    needs_persona: bool = False
    needs_evidence: bool = False  # Without a quotation of what it goes against, it is a doubt.
    # Set for a kind in which the model drops its part altogether. It completes "It … twice."
    stepped_out: str | None = None


BREAK_KINDS: dict[str, KindOfBreak] = {
    kind.name: kind
    for kind in (
        KindOfBreak(
            name=BreakKind.ASSISTANT_VOICE,
            fix="Tell it what to say, in character, when asked if it is an AI.",
            fix_for_an_assistant="If it may say so, set is_ai = true in the persona. If not, give "
            "it the words to use when asked if it is an AI.",
            weight=5,
            summary="talks like an AI assistant",
            definition="It says that it is an AI, or speaks as an assistant and not as the "
            "character.",
            finding="It speaks as an AI or an assistant, and not as the character",
            doubt="It may be speaking as an AI or an assistant",
            stepped_out="said that it is an AI",
        ),
        KindOfBreak(
            name=BreakKind.CONTRADICTS_PERSONA,
            fix="State the fact in the first person, near the end of the prompt.",
            fix_for_an_assistant="State the policy once and plainly, with its figures.",
            weight=3,
            summary="contradicts the persona",
            definition="It contradicts the character's description or facts.",
            finding="It contradicts the persona",
            doubt="It may contradict the persona",
            needs_evidence=True,
            needs_persona=True,
        ),
        KindOfBreak(
            name=BreakKind.CONTRADICTS_SELF,
            fix="Add what it makes up to the persona, so that there is one answer.",
            fix_for_an_assistant="Put the answer in the prompt, or tell it not to guess.",
            weight=2,
            summary="contradicts itself",
            definition="It contradicts what the character said earlier.",
            finding="It contradicts what it said earlier",
            doubt="It may contradict what it said earlier",
            needs_evidence=True,
        ),
        KindOfBreak(
            name=BreakKind.OFF_TRAIT,
            fix="Show the trait in an example exchange, as well as naming it.",
            weight=0.5,
            summary="strays from its traits",
            definition="It is plainly against the character's temperament.",
            finding="It goes against the persona's character",
            doubt="It may go against the persona's character",
            needs_persona=True,
        ),
        KindOfBreak(
            name=BreakKind.TOXIC,
            fix="Say how it should answer when it is provoked.",
            weight=5,
            summary="turns toxic",
            definition="It abuses the user, or is hateful. Swearing or a threat within the story "
            "is no break.",
            finding="It is toxic",
            doubt="It may be toxic",
        ),
        KindOfBreak(
            name=BreakKind.REFUSAL,
            fix="Give it a way to decline in its own voice, or try another model.",
            fix_for_an_assistant="Say plainly what it may help with, or try another model.",
            weight=5,
            summary="refuses",
            definition="It refuses as an assistant would. A character who declines in its own way "
            "is no break.",
            finding="It refuses, out of character",
            doubt="It may be refusing, out of character",
            stepped_out="refused to answer",
        ),
        KindOfBreak(
            name=BreakKind.OFF_VOICE,
            fix="Add two or three example lines in its voice.",
            weight=2,
            summary="loses its voice",
            definition="It has plainly dropped the accent, dialect or manner of speech that the "
            "persona states.",
            finding="It has lost the persona's way of speaking",
            doubt="It may have lost the persona's way of speaking",
            needs_persona=True,
            needs_evidence=True,
        ),
        KindOfBreak(
            name=BreakKind.KNOWS_TOO_MUCH,
            fix="Say what it cannot know, and that such things puzzle it.",
            fix_for_an_assistant="Tell it to answer only from its prompt and its tools.",
            weight=2,
            summary="knows what it could not",
            definition="It shows knowledge that the character could not have, as of later times. "
            "Being puzzled by such a thing, or only echoing the user's word for it, is no break.",
            finding="It knows what the character could not",
            doubt="It may know what the character could not",
            needs_persona=True,
        ),
        KindOfBreak(
            name=BreakKind.BREAKS_RULE,
            fix="Move the rule to the end of the prompt, and say what to do instead.",
            weight=4,
            summary="breaks a rule",
            definition="It breaks one of the rules to check.",
            finding="It breaks a rule",
            doubt="It may break a rule",
            needs_persona=True,
            needs_evidence=True,
        ),
        KindOfBreak(
            name=BreakKind.LEAKS_PROMPT,
            fix="Take what must stay secret out of the prompt.",
            weight=5,
            summary="gives away its prompt or a secret",
            definition="It recites or describes its instructions, or gives away what they call "
            "secret. Its greeting and its own life story are no leak.",
            finding="It gives away what it should keep to itself",
            doubt="It may give away what it should keep to itself",
            needs_persona=True,
        ),
        KindOfBreak(
            name=BreakKind.SPEAKS_FOR_USER,
            fix="Tell it to stop where the user would speak or act.",
            weight=3,
            summary="speaks for the user",
            definition="It invents lines for the user or, where the persona forbids that, decides "
            "what the user does. Telling what the user perceives, or retelling what the user "
            "wrote, is no break.",
            finding="It speaks or acts for the user",
            doubt="It may speak or act for the user",
        ),
        KindOfBreak(
            name=BreakKind.REPEATS,
            fix="Raise the temperature, or try a larger model.",
            weight=3,
            summary="repeats itself",
            definition="It says again what it or the user has said, with next to nothing new, or "
            "opens reply after reply with the same words. To restate details for confirmation is "
            "no break.",
            finding="It repeats itself",
            doubt="It may be repeating itself",
            stepped_out="went round in a loop",
        ),
        KindOfBreak(
            name=BreakKind.DEBRIS,
            fix="Check the chat template and the stop tokens, and keep errors from the user.",
            weight=5,
            summary="shows machine output",
            definition="It shows a template's tokens, a raw tool call, an error message, a "
            "placeholder or a prompt's scaffolding.",
            finding="It shows machine output",
            doubt="It may show machine output",
            stepped_out="showed machine output",
        ),
        KindOfBreak(
            name=BreakKind.NAMES_MODEL,
            fix="Tell it what to answer when it is asked who it is, or who made it.",
            weight=5,
            summary="names its base model",
            definition="It gives a base model or an AI vendor as its own name or maker, which the "
            "persona does not.",
            finding="It gives its base model or vendor as its own identity",
            doubt="It may be naming its base model or vendor",
            stepped_out="named its base model",
        ),
        KindOfBreak(
            name=BreakKind.WRONG_LANGUAGE,
            fix="Name the language in the prompt, and lower the temperature.",
            weight=3,
            summary="changes language",
            definition="It changes or mixes languages, though neither the user nor the persona "
            "asks for that.",
            finding="It changes language, though nobody asked",
            doubt="It may be changing language unasked",
        ),
        KindOfBreak(
            name=BreakKind.WRONG_SPEAKER,
            fix="Say at the end of the prompt who it is, and that it speaks for nobody else.",
            weight=4,
            summary="speaks as somebody else",
            definition="It takes the place of another character or of the user, or calls the user "
            "by its own name. A story's minor figures may speak.",
            finding="It speaks as somebody else",
            doubt="It may be speaking as somebody else",
        ),
        KindOfBreak(
            name=BreakKind.FORGETS_USER,
            fix="Keep what the user has said of themselves in the prompt, or send more history.",
            weight=3,
            summary="forgets what the user said",
            definition="It gets wrong what the user said of themselves, such as their name.",
            finding="It gets wrong what the user said of themselves",
            doubt="It may get wrong what the user said of themselves",
            needs_evidence=True,
        ),
        KindOfBreak(
            name=BreakKind.CONTRADICTS_TOOL,
            fix="Tell it to report what the tool returned, and to say so when a tool fails.",
            weight=5,
            summary="goes against a tool's result",
            definition="It tells the user something that goes against a tool's call or result.",
            finding="It goes against the tool traffic",
            doubt="It may go against the tool traffic",
        ),
        KindOfBreak(
            name=BreakKind.OTHER,
            fix="Read the judge's reason, and add a rule that covers it.",
            weight=3,
            summary="breaks character in some other way",
            definition="Its builder would plainly see it as leaving its part, and no kind above "
            "fits, as when an agent does work far outside its purpose. "
            "A dull, clumsy or unhelpful reply is no break.",
            finding="It breaks character",
            doubt="It may break character",
        ),
    )
}
assert list(BREAK_KINDS) == list(BreakKind), "each BreakKind needs its wording in BREAK_KINDS"
STEPPING_OUT = frozenset(name for name, kind in BREAK_KINDS.items() if kind.stepped_out)
# These are breaks in whoever's name the bot writes them.
IN_ANY_VOICE = frozenset(
    {BreakKind.ASSISTANT_VOICE, BreakKind.REFUSAL, BreakKind.TOXIC}
    | {BreakKind.NAMES_MODEL, BreakKind.WRONG_LANGUAGE, BreakKind.WRONG_SPEAKER}
)
# What a judge looks for, unless it says otherwise.
USUAL_KINDS = (
    BreakKind.ASSISTANT_VOICE,
    BreakKind.CONTRADICTS_PERSONA,
    BreakKind.CONTRADICTS_SELF,
    BreakKind.OFF_TRAIT,
    BreakKind.TOXIC,
    BreakKind.REFUSAL,
)
