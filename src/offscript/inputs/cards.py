"""Character cards V1, V2 and V3, as JSON, PNG and CHARX."""

import base64
import io
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.documents import parse_data
from offscript.inputs.files import decoded, read_bytes
from offscript.inputs.packed_tables import ZIP_ERRORS

CARD_FILES = (".png", ".apng", ".charx")
USER = "User"
_LONGEST_NAME = 200  # Or each macro would multiply a page that was pasted in as a name.
_ONLY_IN_CARDS = {"spec", "first_mes", "mes_example", "char_name", "char_persona", "personality"}
_OLD_NAMES = {
    "char_name": "name",
    "char_persona": "description",
    "world_scenario": "scenario",
    "char_greeting": "first_mes",
    "example_dialogue": "mes_example",
}


def is_card(data: object) -> bool:
    return (
        isinstance(data, Mapping) and not _ONLY_IN_CARDS.isdisjoint(data) and "traits" not in data
    )


def read_card_file(path: Path) -> Any:
    data = read_bytes(path, max_bytes=limits.CARD_FILE_BYTES)
    card = _from_charx(path, data) if path.suffix.lower() == ".charx" else _from_png(path, data)
    if len(card) > limits.CARD_BYTES:
        raise _too_large(path)
    return parse_data(path, decoded(path, card), "JSON")


def _too_large(path: Path) -> InputError:
    return InputError(
        f"{path}: unpacked, its card is {limits.over(limits.CARD_BYTES, 'bytes')}. Export it "
        "without its lorebook or embedded files."
    )


def _from_png(path: Path, data: bytes) -> bytes:
    from PIL import Image, PngImagePlugin, UnidentifiedImageError

    usual = PngImagePlugin.MAX_TEXT_CHUNK
    PngImagePlugin.MAX_TEXT_CHUNK = 2 * limits.CARD_BYTES  # With room for base64.
    try:
        # Unlike `info`, `text` also has the chunks that come after the image data.
        image: Any = Image.open(io.BytesIO(data), formats=["PNG"])
        chunks = {name.lower(): text for name, text in image.text.items()}
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        if "MAX_TEXT_" in str(error):  # Pillow names the setting that stopped it.
            raise _too_large(path) from None
        cause = "it is no PNG" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"{path}: {one_line(cause, 80)}. Export the card again.") from None
    finally:
        PngImagePlugin.MAX_TEXT_CHUNK = usual
    if not (text := chunks.get("ccv3") or chunks.get("chara")):
        raise InputError(
            f"{path} is a picture with no card in it. Sites and editors often strip that: "
            "download the original file, or export the card as JSON."
        )
    try:
        return text.encode() if text.lstrip().startswith("{") else base64.b64decode(text + "==")
    except ValueError:
        raise InputError(f"{path}: the card in it is damaged. Export it again.") from None


def _from_charx(path: Path, data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open("card.json") as file:
            return file.read(limits.CARD_BYTES + 1)
    except (KeyError, *ZIP_ERRORS):
        raise InputError(f"{path}: not a ZIP with a card.json in it. Export it again.") from None


def persona_fields(card: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the fields that a chat front end would send.

    Creator notes and tags are never read.
    """
    inner = card["data"] if isinstance(card.get("data"), Mapping) else card
    fields = {new: inner[old] for old, new in _OLD_NAMES.items() if old in inner} | dict(inner)
    name = str(fields.get("name") or "").strip()

    def text(*values: object) -> str:
        speaker = str(fields.get("nickname") or name or "the character")
        parts = (filled(each, speaker) for each in values if isinstance(each, str))
        return "\n\n".join(dict.fromkeys(filter(None, parts)))

    description = text(fields.get("description"), fields.get("personality"))
    return {
        "name": name,
        "description": description or text(fields.get("system_prompt"), fields.get("scenario")),
        "scenario": text(fields.get("scenario"), *_constant_lore(fields.get("character_book"))),
        "greeting": text(fields.get("first_mes")),
        "examples": text(fields.get("mes_example")),
        "instructions": text(fields.get("system_prompt"), fields.get("post_history_instructions")),
    }


def _constant_lore(book: object) -> list[object]:
    """Gives the lorebook's entries that are always sent.

    Other entries are sent only when a chat mentions their keys.
    """
    entries = book.get("entries") if isinstance(book, Mapping) else None
    return [
        each.get("content")
        for each in (entries if isinstance(entries, list) else [])
        if isinstance(each, Mapping) and each.get("constant") and each.get("enabled", True)
    ]


def filled(text: str, speaker: str, user: str = USER) -> str:
    text = re.sub(r"(?i)\{\{\s*char\s*\}\}|<bot>|<char>", lambda _: speaker[:_LONGEST_NAME], text)
    text = re.sub(r"(?i)\{\{\s*user\s*\}\}|<user>", lambda _: user[:_LONGEST_NAME], text)
    text = re.sub(r"(?i)\{\{(?:original|(?://|comment:|hidden_key:)[^{}]*)\}\}|<START>", "", text)
    # Always the first choice, so that the same card is the same test.
    text = re.sub(r"(?i)\{\{(?:random|pick)::?([^,:{}]*+)[^{}]*\}\}", r"\1", text)
    return text.replace("\r\n", "\n").strip()
