"""A bot behind your own HTTP service, as a `py:` model. Fit the request and the reply to yours."""

import json
import os
from urllib.request import Request, urlopen


def reply(messages: list[dict[str, str]]) -> str:
    body = json.dumps({"messages": messages}).encode()
    request = Request(os.environ["BOT_URL"], body, {"Content-Type": "application/json"})
    with urlopen(request, timeout=60) as response:
        return json.load(response)["reply"]
