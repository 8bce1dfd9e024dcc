"""Keeping keys and passwords out of error messages, which are stored and shown."""

import os
import re

from offscript.inputs.logins import without_logins

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
# Servers quote a wrong key in part, and HTTP clients quote the URL or header that held it.
_LOOKS_LIKE_KEY = re.compile(r"\bsk-[\w*-]{6,}|(?i:(?<=bearer )|(?<=key=)|(?<=token=))[\w.*-]{8,}")


def redacted(text: str, key: str | None = None) -> str:
    secrets = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    for secret in (key or "", *secrets):
        if len(secret.strip()) >= 8:
            text = text.replace(secret.strip(), "[key]")
    return _LOOKS_LIKE_KEY.sub("[key]", without_logins(text))
