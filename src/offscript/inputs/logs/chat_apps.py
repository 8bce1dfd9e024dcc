"""The exports of Telegram Desktop and DiscordChatExporter, which have names in place of roles."""

import re
from collections.abc import Iterator

from offscript.inputs.logs.chat import UNDECIDED, About, LoggedMessage, Part, Shape
from offscript.inputs.logs.fields import Fields, has_prose
from offscript.inputs.logs.messages import message_in

# Discord's own notices, as of a pin. The exporter writes a number for a kind that it has no name
# for, and the numbers excepted here are of replies and answers to commands.
_NOTICE = re.compile(
    r"Recipient\w+|Call|Channel\w+|Guild\w+|ThreadCreated|PollResult|(?!(?:0|19|20|21|23)$)\d+"
)


def _telegram_chats(record: Fields) -> list[Fields]:
    """Returns the chats of a whole account's export, or the one of a chat's."""
    return [*record.under("chats").each("list"), *record.under("leftchats").each("list")] or [
        record
    ]


def is_telegram(record: Fields) -> bool:
    turns = (turn for chat in _telegram_chats(record) for turn in chat.each("messages"))
    return any({"fromid", "date"} <= turn.keys() or "textentities" in turn for turn in turns)


def read_telegram(record: Fields) -> Iterator[Part]:
    for chat in _telegram_chats(record):
        turns = [turn for turn in chat.each("messages") if turn.get("type") != "service"]
        # A chat with a bot has the bot's id and name. Nothing marks a bot in any other.
        is_with_a_bot = chat.get("type") == "bot_chat"
        messages = []
        for turn in turns:
            name = turn.id_in("from", "fromid")
            is_the_bot = turn.id_in("fromid").removeprefix("user") == chat.id_in("id")
            is_the_bot = is_the_bot or (name == chat.get("name") and not turn.get("fromid"))
            role = "assistant" if is_the_bot else "user"
            messages += _said(
                turn, role if is_with_a_bot else UNDECIDED, name, _telegram_text(turn)
            )
        if not any(said.role == "assistant" for said in messages):
            messages = [said._replace(role=UNDECIDED) for said in messages]
        yield _part(messages, chat)


def _telegram_text(turn: Fields) -> str | None:
    pieces = turn.first("text", "textentities")
    if not isinstance(pieces, list):
        return None if pieces is None else str(pieces)
    texts = [piece if isinstance(piece, str) else Fields(piece).get("text") for piece in pieces]
    return None if None in texts else "".join(map(str, texts))


def is_discord(record: Fields) -> bool:
    return {"guild", "channel"} <= record.keys() and isinstance(record.get("messages"), list)


def read_discord(record: Fields) -> Iterator[Part]:
    turns = [t for t in record.each("messages") if not _NOTICE.fullmatch(t.id_in("type"))]
    messages = []
    for turn in turns:
        author = turn.under("author")
        name = str(author.get("nickname") or author.id_in("name", "id"))
        role = "assistant" if author.is_set("isbot") else "user"
        messages += _said(turn, role, name, _discord_text(turn))
    bots = {said.name for said in messages if said.role == "assistant"}
    if len(bots) != 1:
        messages = [
            said._replace(role=UNDECIDED) if said.name in bots or not bots else said
            for said in messages
        ]
    yield _part(messages, record.under("channel"))


def _discord_text(turn: Fields) -> str | None:
    if not isinstance(text := turn.get("content"), str):
        return None
    # A bot may answer in an embed alone. Beside a text, an embed is the preview of a link.
    embeds = (embed.get("description") for embed in turn.each("embeds"))
    return text or "\n\n".join(filter(has_prose, map(str, filter(None, embeds))))


def _said(turn: Fields, role: str, name: str, text: str | None) -> list[LoggedMessage]:
    """Returns nothing for a picture or a sticker, whose text is empty."""
    if text is None:
        return [LoggedMessage(role, "", name, turn.seen)]
    found = message_in({"content": text}, "user")
    return [said._replace(role=role, name=name, about=About(turn)) for said in found]


def _part(messages: list[LoggedMessage], chat: Fields) -> Part:
    bot = next((said.name for said in messages if said.role == "assistant"), "")
    return Part(Shape.CHAT, messages, record=chat.id_in("id"), character=bot)
