"""Putting an edited card back into its picture or archive, and leaving all else as it is."""

import base64
import io
import json
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from PIL import Image

from offscript.inputs.card_files import USER_COMMENT

_Editing = Callable[[Any], Any]
_PNG = b"\x89PNG\r\n\x1a\n"


def with_card_edited(packed: bytes, card: Any, edited: _Editing) -> tuple[bytes, str | None]:
    """Returns the file's new content, and its ending if that has to change."""
    text = json.dumps(edited(card), ensure_ascii=False).encode()
    if zipfile.is_zipfile(io.BytesIO(packed)):
        return _in_archive(packed, text), None
    if packed.startswith(_PNG):
        return _in_png(packed, text, card.get("spec") == "chara_card_v3", edited), None
    if packed[12:16] == b"VP8X":
        return _in_webp(packed, text), None
    picture = io.BytesIO()  # A JPEG's comment has little room, and front ends all read PNG.
    Image.open(io.BytesIO(packed)).convert("RGB").save(picture, "PNG")
    return _in_png(picture.getvalue(), text, False, edited), ".png"


def _in_archive(packed: bytes, card: bytes) -> bytes:
    written = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(packed)) as old, zipfile.ZipFile(written, "w") as new:
        picture = packed[: min(info.header_offset for info in old.infolist())]
        for entry in old.infolist():
            new.writestr(entry, card if entry.filename == "card.json" else old.read(entry))
    return picture + written.getvalue()


def _png_chunks(png: bytes) -> Iterator[tuple[bytes, bytes]]:
    place = len(_PNG)
    while place + 12 <= len(png):
        size, kind = struct.unpack_from(">I4s", png, place)
        yield kind, png[place + 8 : place + 8 + size]
        place += 12 + size


def _in_png(png: bytes, card: bytes, is_v3: bool, edited: _Editing) -> bytes:
    kept, old = [], {}
    for kind, body in _png_chunks(png):
        name, _, text = body.partition(b"\0")
        if kind in (b"tEXt", b"zTXt", b"iTXt") and name.lower() in (b"chara", b"ccv3"):
            old[name.lower()] = text
        elif kind == b"IEND":
            break
        else:
            kept.append((kind, body))
    cards = dict.fromkeys(old or [b"chara"], card)
    if is_v3 and len(old) == 2:  # Older front ends read the other one, which is a card of its own.
        try:
            other = edited(json.loads(base64.b64decode(old[b"chara"] + b"==")))
            cards[b"chara"] = json.dumps(other, ensure_ascii=False).encode()
        except (ValueError, TypeError, AttributeError):
            pass  # It was damaged or compressed, and the V3 card stands in for it.
    texts = [(b"tEXt", name + b"\0" + base64.b64encode(card)) for name, card in cards.items()]
    return _PNG + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in (*kept, *texts, (b"IEND", b""))
    )


def _in_webp(webp: bytes, card: bytes) -> bytes:
    exif = Image.open(io.BytesIO(webp)).getexif()
    comment = json.dumps(json.loads(card))  # The field holds ASCII alone.
    if USER_COMMENT in exif:
        exif[USER_COMMENT] = comment
    else:
        exif.get_ifd(0x8769)[USER_COMMENT] = b"ASCII\0\0\0" + comment.encode()
    body, place = bytearray(b"WEBP"), 12
    while place + 8 <= len(webp):
        kind, size = struct.unpack_from("<4sI", webp, place)
        data = webp[place + 8 : place + 8 + size]
        place += 8 + size + size % 2
        data = exif.tobytes().removeprefix(b"Exif\0\0") if kind == b"EXIF" else data
        body += struct.pack("<4sI", kind, len(data)) + data + b"\0" * (len(data) % 2)
    return b"RIFF" + struct.pack("<I", len(body)) + body
