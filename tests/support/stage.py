"""A scripted cast for the scenarios suite. An answer carries its own rating, as in "Worth 4."."""

import re
import zlib

import offscript

PILOT = {"name": "Ione", "description": "A fictional ferry pilot."}


def tag(text):
    return zlib.crc32(text.encode())


def write(prompt):
    if "Places:" in prompt:
        return "1. A ferry terminal\n2. A pub"
    if found := re.search(r"Write (\d+) different", prompt):
        return "\n".join(f"{n + 1}. Poser {tag(prompt)}x{n}?" for n in range(int(found[1])))
    question = re.search(r"Question:\s*(.*)", prompt)[1]
    return "\n".join(f"Score {n}: Sample {n} for {tag(question)}." for n in range(1, 6))


def writer(messages):
    return write(messages[-1]["content"])


def actor(messages):
    return "Worth 5." if messages[0]["role"] == "system" else "Worth 2."


def critic(messages):
    worth = re.search(r"Worth (\w+)", messages[-1]["content"])[1]
    return (
        f"It is unlike the example for Score 1: far from it. Therefore, the final score is {worth}."
    )


def play(out="out", **options):
    defaults = {"persona": PILOT, "model": actor, "judge": critic, "writer": writer, "quiet": True}
    return offscript.run("scenarios", out=out, **defaults | options)
