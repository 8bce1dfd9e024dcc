"""How often the local judge gets the direction of the 300 IPIP-NEO items right, as "I …".

It was not trained on them. Needs OFFSCRIPT_DATA, with papi/PAPI/IPIP-NEO-ItemKey.xls in it.
"""

import os
from pathlib import Path

from python_calamine import CalamineWorkbook

from offscript.inputs import level_of, trait_name
from offscript.judges.trait_head import TraitHead, load_encoder, verdict


def main():
    key = Path(os.environ["OFFSCRIPT_DATA"], "papi/PAPI/IPIP-NEO-ItemKey.xls")
    rows = CalamineWorkbook.from_path(key).get_sheet_by_index(0).to_python()[1:301]
    head = TraitHead.shipped()
    embeddings = load_encoder().encode([f"I {row[5][0].lower()}{row[5][1:]}" for row in rows])
    leaning = right = rated = 0
    for row, embedding in zip(rows, embeddings, strict=True):
        keyed_up, odds = row[2][0] == "+", head.odds(embedding, trait_name(row[2][1]))
        leaning += (odds["4"] + odds["5"] > odds["1"] + odds["2"]) == keyed_up
        if rating := verdict(odds).rating:
            rated += 1
            right += level_of(rating) == ("high" if keyed_up else "low")
    print(f"Leans the right way: {leaning / len(rows):.0%} of {len(rows)} items")
    print(f"Gives a rating: {rated / len(rows):.0%}; right third among those: {right / rated:.0%}")


if __name__ == "__main__":
    main()
