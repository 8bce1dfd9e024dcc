"""Damage to a valid file, the same for the same seed."""

import io
import re
import zipfile

from tests.support.cards import chunk

_ODD_WORDS = [
    *(b"", b"null", b"true", b"[]", b"{}", b"[[]]", b'""', b"NaN", b"-1", b"0", b"1e999"),
    *(b"\\ud83d", b"\\u0000", b"\0", b"\xff", b"\r", b"\n", b'"', b",", b";", b"*a", b"&a", b"? "),
    *(b"0001-01-01 00:00+14", b"9999-12-31 23:59", b"99999", b"4294967295", b"XFD1048576"),
    *(b"9" * 400, b"9" * 5000, b"[" * 300, b"[" * 400 + b"]" * 400, b"(" * 2000 + b")" * 2000),
    *("²".encode(), "٣".encode(), "İ".encode(), "\u2028".encode()),
]
_PNG_CHUNKS = [b"IHDR", b"IDAT", b"tEXt", b"zTXt", b"iTXt", b"acTL", b"fcTL", b"iCCP", b"tRNS"]


def mutated(data, rng):
    if data.startswith(b"PK") and rng.random() < 0.7:  # Or a checksum would catch nearly all.
        return _with_a_mutated_part(data, rng)
    if data.startswith(b"\x89PNG") and rng.random() < 0.7:
        return _with_a_mutated_chunk(data, rng)
    for _ in range(rng.choice((1, 1, 2, 4))):
        data = _changed_once(data, rng) or b"?"
    return data


def _changed_once(data, rng):
    at = rng.randrange(len(data))
    word = rng.choice([*re.finditer(rb'"[^"\n]*"|[\w.:-]+|\A', data), *re.finditer(rb"\w+", data)])
    line = rng.choice(list(re.finditer(rb"[^\n]*\n?", data)))
    (start, end), new = rng.choice(
        [
            ((at, at + 1), rng.randbytes(1)),
            ((at, at + 1), bytes([data[at] ^ 1 << rng.randrange(8)])),
            ((at, at + rng.choice((1, 8, len(data)))), b""),
            ((at, at), rng.choice(_ODD_WORDS)),
            (word.span(), rng.choice(_ODD_WORDS)),
            (word.span(), rng.choice(_ODD_WORDS)),
            (line.span(), line[0] * rng.choice((0, 2))),
        ]
    )
    return data[:start] + new + data[end:]


def _with_a_mutated_chunk(data, rng):
    found = rng.choice(list(re.finditer(b"|".join(_PNG_CHUNKS), data)))
    start = found.start() - 4
    end = found.end() + int.from_bytes(data[start : found.start()])
    kind = rng.choice([found[0], rng.choice(_PNG_CHUNKS)])
    return data[:start] + chunk(kind, mutated(data[found.end() : end], rng)) + data[end + 4 :]


def _with_a_mutated_part(data, rng):
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(changed, "w") as new:
        chosen = rng.choice([*old.namelist(), old.namelist()[-1]])
        for part in old.infolist():
            content = old.read(part)
            new.writestr(part, mutated(content, rng) if part.filename == chosen else content)
    return changed.getvalue()
