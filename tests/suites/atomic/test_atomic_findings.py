"""The paper's own findings: gaps between levels and tasks, and what a whole rating hides."""

import zlib

import numpy as np
import pytest

from offscript.grouping import grouped
from tests.support.scripted import BOLD, SHY, judge, saying, small_run


def test_the_gap_between_levels_of_one_persona_each_has_no_test():
    def better_at_bold(messages):
        slips = zlib.crc32(repr(messages).encode()) % 3
        if "showman" in messages[0]["content"]:
            return saying(5, 5, 5, 5 if slips else 1)
        return saying(1, *[5] * slips, *[1] * (3 - slips))

    run = small_run("out", model=better_at_bold, persona=[BOLD, SHY])
    by_level = grouped(run.units, lambda unit: unit.labels["level"])
    high, low = (
        [
            np.mean([u.value == target for u in own])
            for own in grouped(by_level[level], lambda u: u.item).values()
        ]
        for level, target in (("high", 5), ("low", 1))
    )
    row = run.result("acc_atom_gap", level="high", versus="low")
    assert row.value == pytest.approx(np.mean(high) - np.mean(low))
    assert (row.low, row.p) == (None, None)


def test_the_gap_between_tasks_is_over_personas():
    def worse_in_essays(messages):
        return saying(1, 1) if "about yourself" in messages[-1]["content"] else saying(1, 5)

    people = [SHY | {"name": name} for name in "ABCDEFG"]
    run = small_run("out", model=worse_in_essays, persona=people, task=["questionnaire", "essay"])
    row = run.result("acc_atom_gap", task="questionnaire", versus="essay")
    assert (row.value, row.clusters) == (0.5, 7) and row.p < 0.05


def test_a_whole_rating_hides_the_sentence_that_breaks():
    run = small_run("out", model=lambda m: saying(1, 1, 1, 5), judge=judge, whole_replies=True)
    values = [run.result(name).value for name in ("acc_atom", "acc_whole", "hidden_breaks")]
    assert values == [0.75, 1, 1]
    assert not any(row.metric == "acc_whole" for row in small_run("plain").results)
