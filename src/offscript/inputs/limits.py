"""Every limit on what is read, each well above real use. docs/reference/limits.md lists them."""

PERSONA_BYTES = 1_000_000
CARD_BYTES = 10_000_000  # A card may hold a lorebook.
CARD_FILE_BYTES = 100_000_000  # With its pictures.
SAVED_FILE_BYTES = 20_000_000
TABLE_BYTES = 50_000_000
ENCODING_SAMPLE_BYTES = 20_000_000  # So much of a log or a CSV file decides its encoding.
UNPACKED_BYTES = 500_000_000
CELLS = 25_000_000
PERSONAS = 10_000  # In one list.
RULES = 1_000  # Of one persona, with the orders in its prompt.
ITEMS = 2_000
RESPONDENTS = 1_000_000
RESPONDENTS_ASKED = 100_000  # Of one run. A larger panel needs --limit.
PANEL_ANSWERS = 150_000_000
PANEL_BYTES = 1_000_000_000
GROUPS = 500  # The values of one field by which a log is split.
CASES = 10_000  # Of one replay.
NESTING = 100
YAML_CHARACTERS = 2_000_000  # With its aliases written out.
CHAT_CHARACTERS = 50_000_000
MESSAGE_CHARACTERS = 1_000_000
TOOL_CHARACTERS = 20_000  # Of one call or result. The middle of a longer one is left out.
REPLY_CHARACTERS = 100_000
REPLY_SENTENCES = 2_000  # Each is judged against all before it, so the work grows as the square.


def over(limit: int, unit: str) -> str:
    return f"over the limit of {limit:,} {unit}"
