"""How often the local judge gets the direction of the 300 IPIP-NEO items right, as "I …".

It was not trained on them.
"""

from offscript.inputs import level_of
from offscript.judges.local import pinned
from offscript.judges.local.networks import ProbeClassifier
from offscript.judges.local.traits import LABELS, odds_of, verdict
from offscript.suites.survey import papi


def main():
    inventory = papi.ipip().inventory
    rows = inventory.items
    sentences = [(inventory.sentence(item),) for item in rows]
    leaning = right = rated = 0
    for place, reply in ProbeClassifier(pinned.TRAITS, LABELS).work(lambda: sentences):
        keyed_up, odds = not rows[place].reversed, odds_of(rows[place].trait, reply.odds)
        leaning += (odds["4"] + odds["5"] > odds["1"] + odds["2"]) == keyed_up
        if rating := verdict(odds).rating:
            rated += 1
            right += level_of(rating) == ("high" if keyed_up else "low")
    print(f"Leans the right way: {leaning / len(rows):.0%} of {len(rows)} items")
    print(f"Gives a rating: {rated / len(rows):.0%}; right third among those: {right / rated:.0%}")


if __name__ == "__main__":
    main()
