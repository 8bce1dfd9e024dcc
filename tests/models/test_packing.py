"""Packed sequences must give the logits that each would get alone."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

torch = pytest.importorskip("torch", reason="the local extra is not installed")

from offscript.models.local import packing  # noqa: E402
from tests.support.tiny import LAYOUTS, OTHERS, tiny  # noqa: E402

built = cache(tiny)
# Few distinct tokens, so that sequences share starts, repeat, and contain one another.
SEQUENCES = st.lists(st.lists(st.integers(3, 4), min_size=1, max_size=20).map(tuple), max_size=8)


@pytest.mark.parametrize("layout", [*LAYOUTS, *OTHERS])
@settings(max_examples=12)
@given(calls=st.lists(SEQUENCES, min_size=2, max_size=3), step=st.sampled_from([3, 16, 512]))
def test_any_tree_matches_one_by_one(layout, calls, step):
    model = built(layout)
    packer = packing.Packer(model, step)
    with pytest.MonkeyPatch.context() as patch, torch.no_grad():
        patch.setattr(packing, "_MOST_KEPT", 2 * step)
        for sequences in calls:
            found = {
                sequence: logits
                for ends in packer.read(sequences)
                for sequence, logits in zip(ends.sequences, ends.logits, strict=True)
            }
            assert set(found) == set(sequences)
            for sequence, logits in found.items():
                alone = model(torch.tensor([sequence])).logits[0, -1]
                assert torch.allclose(logits, alone, atol=1e-3)


def test_shared_starts_are_computed_once_over_calls_and_only_ends_get_logits():
    model, counts = tiny("llama"), {"tokens": 0, "logits": 0}
    for name, module in (("tokens", model.model.embed_tokens), ("logits", model.lm_head)):
        module.register_forward_pre_hook(
            lambda _, inputs, name=name: counts.update({name: counts[name] + inputs[0].shape[1]})
        )
    packer, starts = packing.Packer(model, 512), [(7,) * 700, (8,) * 90]
    counts.update(tokens=0, logits=0)  # Its trial of the model does not count.
    for first in (10, 60):
        list(packer.read([(*starts[n % 2], n, 5, 6) for n in range(first, first + 50)]))
    assert counts == {"tokens": 790 + 100 * 3, "logits": 100}
