"""A batch is sampled on its device, from the distribution that transformers samples."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency, chisquare

from offscript.models import Sampling

torch = pytest.importorskip("torch", reason="the local extra is not installed")
transformers = pytest.importorskip("transformers")

from offscript.models.local.sampling import penalised, sample  # noqa: E402


def seeded(*seeds):
    return [torch.Generator().manual_seed(seed) for seed in seeds]


def random_logits(*shape):
    return 1.5 * torch.randn(*shape, generator=seeded(0)[0])


@pytest.mark.parametrize(
    ("temperature", "top_p"), [(1.0, 1.0), (0.7, 0.9), (2.0, 0.5), (1.5, 0.2), (1.0, 1e-9)]
)
def test_it_draws_from_the_same_distribution_as_transformers(temperature, top_p):
    count, logits = 20_000, random_logits(1, 40)
    sampling = Sampling(temperature=temperature, top_p=top_p)
    ours = sample(logits.expand(count, -1), [sampling] * count, seeded(*range(count)))
    warped = transformers.TemperatureLogitsWarper(temperature)(None, logits)
    odds = transformers.TopPLogitsWarper(top_p)(None, warped)[0].double().softmax(-1)
    theirs = torch.multinomial(odds, count, replacement=True, generator=seeded(1)[0])
    counts = np.array([np.bincount(drawn, minlength=40) for drawn in (ours, theirs)])
    possible = (odds > 0).numpy()
    assert not counts[0, ~possible].any()
    if possible.sum() > 1:
        assert chisquare(counts[0, possible], count * odds.numpy()[possible]).pvalue > 0.001
        assert chi2_contingency(counts[:, possible]).pvalue > 0.001


def test_a_row_draws_the_same_whatever_shares_its_batch():
    logits = random_logits(24, 500)
    settings = [Sampling(temperature=n % 4 / 2, top_p=(1, 0.9, 0.05)[n % 3]) for n in range(24)]
    together = sample(logits, settings, seeded(*range(24)))
    assert together == [sample(logits[[n]], [settings[n]], seeded(n))[0] for n in range(24)]
    assert together[::4] == logits[::4].argmax(-1).tolist()


def test_a_banned_token_is_never_drawn_and_a_tiny_temperature_is_greedy():
    logits = torch.tensor([[-torch.inf, 90.0, 89.0, -torch.inf]]).expand(300, -1)
    assert set(sample(logits, [Sampling()] * 300, seeded(*range(300)))) == {1, 2}
    assert sample(logits[:1], [Sampling(temperature=1e-60)], seeded(0)) == [1]


def test_the_repetition_penalty_is_that_of_transformers():
    logits, seen = random_logits(2, 20), [[3, 5, 3, 7], [11]]
    stock = transformers.RepetitionPenaltyLogitsProcessor(1.3)
    expected = [stock(torch.tensor([tokens]), logits[[n]]) for n, tokens in enumerate(seen)]
    assert torch.equal(penalised(logits, seen, 1.3), torch.cat(expected))
