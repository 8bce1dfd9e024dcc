"""Finding the card in a picture or an archive. What a file is shows in its bytes, not its name."""

import base64
import io
import json
import re
import zipfile
from pathlib import Path
from typing import Any

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.documents import parse_data
from offscript.inputs.files import decoded, read_bytes, reading
from offscript.inputs.packed_tables import ZIP_ERRORS

CARD_FILES = (".png", ".apng", ".webp", ".jpg", ".jpeg", ".charx")
_PICTURE = re.compile(rb"(?s)\x89PNG|\xff\xd8\xff|RIFF....WEBP|GIF8[79]a|....ftyp|II\*\0|MM\0\*")
_ZIP = b"PK\x03\x04"
USER_COMMENT, _EXIF = 0x9286, 0x8769


def is_a_card_file(path: Path) -> bool:
    if path.suffix.lower() in CARD_FILES or not path.is_file():  # A pipe can be read only once.
        return path.suffix.lower() in CARD_FILES
    with reading(path), path.open("rb") as file:
        start = file.read(16)
    return bool(_PICTURE.match(start)) or start.startswith(_ZIP)


def read_card_file(path: Path) -> Any:
    data = read_bytes(path, max_bytes=limits.CARD_FILE_BYTES)
    # RisuAI puts a CHARX archive behind a JPEG, so that it shows as a picture.
    card = _from_archive(data) or (_from_picture(path, data) if _PICTURE.match(data) else None)
    if card is None:
        is_charx = path.suffix.lower() == ".charx" or data.startswith(_ZIP)
        cause = "not a ZIP with a card.json in it" if is_charx else "it is no PNG or other picture"
        raise InputError(f"{path}: {cause}. Export the card again.")
    if len(card) > limits.CARD_BYTES:
        raise _too_large(path)
    return parse_data(path, decoded(path, card), "JSON")


def _too_large(path: Path) -> InputError:
    return InputError(
        f"{path}: unpacked, its card is {limits.over(limits.CARD_BYTES, 'bytes')}. Export it "
        "without its lorebook or embedded files."
    )


def _from_archive(data: bytes) -> bytes | None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open("card.json") as file:
            return file.read(limits.CARD_BYTES + 1)
    except (KeyError, *ZIP_ERRORS):
        return None


def _from_picture(path: Path, data: bytes) -> bytes:
    if not (text := _text_in(path, data).strip("\0 \n")):
        raise InputError(
            f"{path} is a picture with no card in it. Sites and editors often strip that: "
            "download the original file, or export the card as JSON."
        )
    try:
        if text.startswith("{"):
            return text.encode()
        if re.fullmatch(r"[\d,]+", text):  # TavernAI lists the bytes of a WebP's card as numbers.
            return bytes(json.loads(f"[{text}]"))
        return base64.b64decode(text + "==")
    except ValueError:
        raise InputError(f"{path}: the card in it is damaged. Export it again.") from None


def _text_in(path: Path, data: bytes) -> str:
    """Returns a PNG's chunk for a card, or another picture's comment."""
    from PIL import Image, PngImagePlugin, UnidentifiedImageError

    usual = PngImagePlugin.MAX_TEXT_CHUNK
    PngImagePlugin.MAX_TEXT_CHUNK = 2 * limits.CARD_BYTES  # With room for base64.
    try:
        image: Any = Image.open(io.BytesIO(data), formats=["PNG", "WEBP", "JPEG"])
        if image.format != "PNG":
            return _comment_of(image.getexif())
        # Unlike `info`, `text` also has the chunks that come after the image data.
        chunks = {name.lower(): text for name, text in image.text.items()}
        return str(chunks.get("ccv3") or chunks.get("chara") or "")
    except UnidentifiedImageError:
        raise InputError(
            f"{path}: it is no PNG, WebP or JPEG that can be read. Export the card again."
        ) from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        if "MAX_TEXT_" in str(error):  # Pillow names the setting that stopped it.
            raise _too_large(path) from None
        raise InputError(f"{path}: {one_line(error, 80)}. Export the card again.") from None
    finally:
        PngImagePlugin.MAX_TEXT_CHUNK = usual


def _comment_of(exif: Any) -> str:
    comment = exif.get(USER_COMMENT) or exif.get_ifd(_EXIF).get(USER_COMMENT) or b""
    # Pillow reads a text field as Latin-1, whatever was written there.
    data = comment.encode("latin-1") if isinstance(comment, str) else bytes(comment)
    if data.startswith(b"UNICODE\0"):
        text = data[8:].decode("utf-16-be" if data[8:9] == b"\0" else "utf-16-le", "replace")
    else:
        text = data.removeprefix(b"ASCII\0\0\0").decode(errors="replace")
    return text if re.match(r"[\0\s]*(?:\{|eyJ|123,)", text) else ""
