"""Drawing the next token of a whole batch, on the device that has its logits."""

from collections.abc import Sequence

import torch

from offscript.models.calls import Sampling

_PLAIN_TRIES = 3


def sample(
    logits: torch.Tensor, settings: Sequence[Sampling], generators: Sequence[torch.Generator]
) -> list[int]:
    """Returns a token for each row. A row uses only its own generator, which is on the CPU."""
    temperatures = [sampling.temperature for sampling in settings]
    tokens = [0] * len(logits) if all(temperatures) else logits.argmax(-1).tolist()
    if rows := [row for row, temperature in enumerate(temperatures) if temperature]:
        scores = logits if len(rows) == len(logits) else logits[rows]
        scores = scores - scores.amax(-1, keepdim=True)  # A tiny temperature would overflow.
        odds = scores.div_(_column([temperatures[row] for row in rows], scores)).softmax(-1)
        top_p = _column([settings[row].top_p for row in rows], odds)
        drawn = _from_the_nucleus(odds, top_p, [generators[row] for row in rows])
        for row, token in zip(rows, drawn, strict=True):
            tokens[row] = token
    return tokens


def _column(values: Sequence[float], like: torch.Tensor) -> torch.Tensor:
    return like.new_tensor(values).clamp(min=torch.finfo(like.dtype).tiny)[:, None]


def _from_the_nucleus(
    odds: torch.Tensor, top_p: torch.Tensor, generators: Sequence[torch.Generator]
) -> list[int]:
    """Draws from all tokens, and again where the likelier ones already make up `top_p`.

    That is exact, and needs no sort. A row that keeps failing drops what is no likelier than its
    last draw, so a small nucleus takes few tries too.
    """
    tokens, rows, tries = [0] * len(odds), list(range(len(odds))), 0
    while rows:
        totals = odds.cumsum(-1)
        shares = [float(torch.rand((), generator=generators[row])) for row in rows]
        drawn = torch.searchsorted(totals, _column(shares, odds) * totals[:, -1:], right=True)
        chance = odds.gather(1, drawn.clamp_(max=odds.shape[1] - 1))
        likelier = odds.where(odds > chance, 0)
        is_inside = (likelier.sum(-1, keepdim=True) < top_p) | (top_p >= 1)
        is_kept = (is_inside & (chance > 0))[:, 0]
        again = []
        for place, (token, kept) in enumerate(torch.stack([drawn[:, 0], is_kept], 1).tolist()):
            tokens[rows[place]] = token
            again += [] if kept else [place]
        tries += 1
        odds, top_p = (likelier if tries > _PLAIN_TRIES else odds)[again], top_p[again]
        rows = [rows[place] for place in again]
    return tokens


def penalised(logits: torch.Tensor, seen: Sequence[list[int]], penalty: float) -> torch.Tensor:
    """Returns the logits with each row's earlier tokens made less likely."""
    longest = max(map(len, seen))
    padded = [tokens + tokens[:1] * (longest - len(tokens)) for tokens in seen]
    places = torch.tensor(padded, device=logits.device)
    scores = logits.gather(1, places)
    return logits.scatter(1, places, torch.where(scores < 0, scores * penalty, scores / penalty))
