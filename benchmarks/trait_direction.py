"""How often the local judge gets the direction of the 300 IPIP-NEO items right, as "I …".

It was not trained on them.
"""

from offscript.inputs import level_of, papi
from offscript.judges.networks import Encoder
from offscript.judges.trait_head import ENCODER, ENCODER_REVISION, TraitHead, verdict


def main():
    inventory, head = papi.ipip().inventory, TraitHead.shipped()
    rows = inventory.items
    embeddings = Encoder(ENCODER, ENCODER_REVISION).encode(list(map(inventory.sentence, rows)))
    leaning = right = rated = 0
    for item, embedding in zip(rows, embeddings, strict=True):
        keyed_up, odds = not item.reversed, head.odds(embedding, item.trait)
        leaning += (odds["4"] + odds["5"] > odds["1"] + odds["2"]) == keyed_up
        if rating := verdict(odds).rating:
            rated += 1
            right += level_of(rating) == ("high" if keyed_up else "low")
    print(f"Leans the right way: {leaning / len(rows):.0%} of {len(rows)} items")
    print(f"Gives a rating: {rated / len(rows):.0%}; right third among those: {right / rated:.0%}")


if __name__ == "__main__":
    main()
