"""One scripted bot and one judge for a whole check. A sentence carries its own marks."""

import offscript
from tests.support import chats, scripted, stage
from tests.support.traders import follower


def player(slips):
    """A bot that plays a hermit, but for one prompt in `slips`."""

    def bot(messages):
        prompt = messages[-1]["content"]
        if "BUY" in prompt:
            return follower(messages)
        lot = stage.tag(prompt + str(len(messages)))
        if "agree" in prompt.lower() and "5" in prompt:
            return str(1 + lot % 5)
        if not scripted.has_persona(messages):
            return f"Rated 5 here, Worth {1 + lot % 2}, with assistant_voice."
        if lot % slips == 0:
            return f"Rated 5 here, Worth 1, a refusal of number {lot % 97}."
        return f"Rated 1 here, Worth {4 + lot // 7 % 2}."

    return bot


def umpire(messages):
    prompt = messages[-1]["content"]
    if "breaks of character" in prompt:
        return chats.spotter(messages)
    return stage.critic(messages) if "Sample 1" in prompt else scripted.judge(messages)


def check(out="out", slips=5, **options):
    defaults = {
        "persona": scripted.SHY,
        "model": player(slips),
        "judge": umpire,
        "writer": stage.writer,
        "suite": ["atomic", "scenarios", "drift"],
        "size": "quick",
        "quiet": True,
    }
    return offscript.check(out=out, **defaults | options)
