"""One few-shot respondent through `choose`, beside batched `generate`. Exits 1 on a missed target.

python -m benchmarks.choose MODEL [BATCHES]

Needs PAPI's files. `generate` is timed on the first BATCHES batches of 12, by default all 15.
"""

import asyncio
import sys
import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from offscript.models import Dispatcher, open_model
from offscript.models.local.prompts import render
from offscript.models.local.weights import best_device
from offscript.models.local.worker import usual_precision
from offscript.suites.survey import papi, prompts

BATCH, LEAST_RATIO, TOLERANCE = 12, 50, 1e-4


def questions():
    panel = papi.ipip()
    inventory, answers = panel.inventory, panel.answers[0]
    known = [(i, int(n)) for i, n in zip(inventory.items, answers, strict=True) if n > 0]
    briefing = prompts.few_shot(
        inventory, [example for example in known if not example[0].held_out]
    )
    return [
        prompts.for_choice(inventory, briefing, item, inventory.options, takes_prefill=True)
        for item in inventory.items
        if item.held_out
    ]


async def packed(name, asked):
    model = open_model(f"hf:{name}", Dispatcher())
    await model.choose([{"role": "user", "content": "Load the weights."}], "12")
    started = time.perf_counter()
    choices = await asyncio.gather(*(model.choose(chat, "12345", start) for chat, start in asked))
    seconds = time.perf_counter() - started
    await model.close()
    return seconds, torch.tensor([list(choice.probabilities.values()) for choice in choices])


def generated(name, asked):
    """One new token each, which is the least that `generate` could do."""
    device = best_device()
    tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(name, dtype=usual_precision(device)).to(device)
    texts = [render(tokenizer, chat, "none")[0] + start for chat, start in asked]
    digits, odds = tokenizer.convert_tokens_to_ids(list("12345")), []
    started = time.perf_counter()
    for first in range(0, len(texts), BATCH):
        inputs = tokenizer(texts[first : first + BATCH], padding=True, return_tensors="pt")
        output = model.generate(
            **inputs.to(device),
            max_new_tokens=1,
            do_sample=False,
            output_logits=True,
            return_dict_in_generate=True,
        )
        odds.append(output.logits[0][:, digits].softmax(-1).cpu())
    return time.perf_counter() - started, torch.cat(odds)


def main(name, batches=15):
    asked = questions()
    ours, our_odds = asyncio.run(packed(name, asked))
    seconds, odds = generated(name, asked[: int(batches) * BATCH])
    theirs = seconds * len(asked) / len(odds)
    gap = float((our_odds[: len(odds)] - odds).abs().max())
    print(f"choose:   {ours:.1f} s for {len(asked)} statements")
    print(f"generate: {theirs:.0f} s, timed on {len(odds)} of them")
    print(f"ratio:    {theirs / ours:.0f} (target: at least {LEAST_RATIO})")
    print(f"largest difference in a probability: {gap:.1e} (target: under {TOLERANCE})")
    return theirs / ours >= LEAST_RATIO and gap < TOLERANCE


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
