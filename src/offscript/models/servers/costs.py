"""What calls cost at list prices, from the table that ships with genai-prices."""

from itertools import pairwise

from offscript.models.calls import Tokens


def list_price(tokens: Tokens, calls: int, *, model: str, url: str, provider: str) -> float | None:
    from genai_prices import Usage, calc_price

    # Prices step up with the length of a call, so the sum is priced as that many calls: each
    # count is spread evenly, and the first calls take one more until the remainder is used up.
    calls = max(calls, 1)
    counts = [divmod(count, calls) for count in (tokens.input, tokens.output, tokens.cached)]
    edges = sorted({0, calls, *(remainder for _, remainder in counts)})

    def cost(call: int) -> float:
        read, written, cached = (each + (call < remainder) for each, remainder in counts)
        usage = Usage(input_tokens=read, output_tokens=written, cache_read_tokens=min(cached, read))
        try:
            return float(calc_price(usage, model, provider_api_url=url).total_price)
        except LookupError:  # An unknown host that serves this provider's model is a proxy.
            return float(calc_price(usage, model, provider_id=provider).total_price)

    try:
        return sum(cost(first) * (end - first) for first, end in pairwise(edges))
    except LookupError:
        return None
