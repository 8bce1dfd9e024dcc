"""How often the local judge gets the direction of the 300 IPIP-NEO items right, as "I …".

It was not trained on them.
"""

import asyncio

from benchmarks.natural_breaks import new_classifiers
from offscript.inputs import level_of
from offscript.judges import TraitQuery
from offscript.judges.local.ratings import rate_trait
from offscript.suites.survey import papi


async def main():
    inventory, classifiers, right = papi.ipip().inventory, new_classifiers(), []
    for item in inventory.items:
        query = TraitQuery(trait=item.trait, sentence=inventory.sentence(item))
        if rating := (await rate_trait(classifiers, query)).rating:
            right.append(level_of(rating) == ("low" if item.reversed else "high"))
    print(f"It rates {len(right)} of {len(inventory.items)}, and {sum(right)} in the right third.")


if __name__ == "__main__":
    asyncio.run(main())
