"""What calls cost: as the server stated them, or from the table of genai-prices."""

import re
from itertools import pairwise

from offscript.models.calls import Tokens

_CLOSED = re.compile(r"(?i)(?:gpt-(?!oss|2|j|neo)|chatgpt-|o\d|claude-)")


def list_price(tokens: Tokens, calls: int, *, model: str, url: str, provider: str) -> float | None:
    from genai_prices import Usage, calc_price

    if calls and tokens.priced >= calls:
        return tokens.nanodollars / 1e9
    # Prices step up with the length of a call, so the sum is priced as that many calls: each
    # count is spread evenly, and the first calls take one more until the remainder is used up.
    calls = max(calls, 1)
    counts = [
        divmod(count, calls)
        for count in (tokens.input, tokens.output, tokens.cached, tokens.cache_written)
    ]
    edges = sorted({0, calls, *(remainder for _, remainder in counts)})

    def cost(call: int) -> float:
        read, written, cached, stored = (whole + (call < remainder) for whole, remainder in counts)
        cached = min(cached, read)
        usage = Usage(
            input_tokens=read,
            output_tokens=written,
            cache_read_tokens=cached,
            cache_write_tokens=min(stored, read - cached),
        )
        try:
            return float(calc_price(usage, model, provider_api_url=url).total_price)
        except LookupError:
            # An unknown host that serves a closed model is a proxy. With open weights, it may
            # be the user's own machine.
            if not _CLOSED.match(model):
                raise
            return float(calc_price(usage, model, provider_id=provider).total_price)

    try:
        return sum(cost(first) * (end - first) for first, end in pairwise(edges))
    except LookupError:
        return None
