"""A fictional character card, and PNG files to hold it."""

import base64
import json
import struct
import zlib
from pathlib import Path

FIELDS = {
    "name": "Ysolde",
    "description": "{{char}} ferries {{User}} over the fen.{{// a remark}}",
    "personality": "<BOT> is dour.",
    "scenario": "Dusk.",
    "first_mes": "*{{char}} nods.* Get in, <USER>.",
    "mes_example": "<START>\n{{user}}: Is it far?\n{{char}}: Far enough.",
    "creator_notes": "SECRET NOTE",
    "tags": ["SECRET TAG"],
}
V3 = {"spec": "chara_card_v3", "data": FIELDS}


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def text_chunk(kind, keyword, card):
    text = base64.b64encode(json.dumps(card).encode())
    body = {
        b"tEXt": text,
        b"zTXt": b"\0" + zlib.compress(text),
        b"iTXt": b"\1\0\0\0" + zlib.compress(text),
    }
    return chunk(kind, keyword + b"\0" + body[kind])


def png(before=b"", after=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"\0\0"))
    Path("c.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + before + pixels + after + chunk(b"IEND", b"")
    )
    return "c.png"
