"""The rollouts that THEATRON's code saved, one CSV file each."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from offscript.errors import InputError
from offscript.inputs.dates import read_moments
from offscript.inputs.tables import plain
from offscript.suites.market.prices import PriceFormat, read_dated_table, read_prices

_NO_PERSONA = re.compile(r"(?i)(?:task[_-]only|persona[_-]free)(?:_(.+))?")
_PARAPHRASE = re.compile(r"(.+)-paraphrase-(.+)")
_USUAL_VARIANT = re.compile(r"memory-false|official-news(?:-aapl-r2)?-v1")
_SECOND_WINDOW = "-aapl-r2-v1"
_NAME = re.compile(r"(.+)_run(\d+)_seed(\d+)(.*)", re.IGNORECASE)
_METHOD = re.compile(r"(.+?)_((?:zero|one|few)[_-]shot.*|cot(?:_.*)?|[^_]+)", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Trajectory:
    path: Path
    model: str
    symbol: str
    persona: str | None
    method: str
    wording: str  # Which paraphrase of the persona it had, if any.
    variant: str  # What follows the seed in the file's name, such as memory-true.
    order: tuple[int, int]
    closes: dict[date, float]
    days: dict[date, dict[str, str]]  # Each row, by its headings.


def read_trajectories(path: Path, spelling: PriceFormat) -> tuple[list[Trajectory], list[str]]:
    """Returns the rollouts in the authors' files, with notes on what was left out."""
    files = sorted(path.rglob("*.[cC][sS][vV]")) if path.is_dir() else [path]
    named = [file for file in files if _NAME.fullmatch(file.stem) and file.name[0] != "."]
    if not path.exists() or not named:
        raise InputError(
            f"{path}: no trajectories. Name a folder of files such as "
            "MODEL_TSLA_herding_zero_shot_run1_seed42.csv."
        )
    for name, count in Counter(file.name.lower() for file in named).items():
        if count > 1:
            raise InputError(f"{path}: {name} is there twice, and would count as two rollouts.")
    found = sorted(
        (_read(file, spelling) for file in named), key=lambda trajectory: trajectory.order
    )
    # One model's name comes in two letter cases.
    spellings = {trajectory.model.lower(): trajectory.model for trajectory in reversed(found)}
    found = [replace(trajectory, model=spellings[trajectory.model.lower()]) for trajectory in found]
    variants = {(trajectory.model, trajectory.method, trajectory.variant) for trajectory in found}
    mixed = Counter(key[:2] for key in variants)
    found = [
        replace(trajectory, method=f"{trajectory.method} {trajectory.variant}".strip())
        if mixed[trajectory.model, trajectory.method] > 1
        else trajectory
        for trajectory in found
    ]
    _check_same_prices(found)
    skipped = len(files) - len(named)
    notes = [f"{skipped} CSV files in {path} are not named as rollouts."] if skipped else []
    return found, notes


def _read(path: Path, spelling: PriceFormat) -> Trajectory:
    table = read_dated_table(path, ["action"], ["price"], ["symbol"])
    headings = [] if table is None else list(map(plain, table.header))
    if table is None or not {"date", "symbol", "price", "action"} <= set(headings):
        raise InputError(f"{path}: a trajectory needs the columns date, symbol, price and action.")
    prices, name = read_prices(path, spelling), _NAME.fullmatch(path.stem)
    assert name is not None
    parts = re.fullmatch(rf"(.+)_{re.escape(prices.symbol)}_(.+)", name[1], re.IGNORECASE)
    if not (parts and (played := _played(parts[2]))):
        raise InputError(f"{path}: name it MODEL_{prices.symbol}_PERSONA_METHOD_runN_seedS.csv.")
    moments = read_moments(table, table.rows, headings.index("date"), spelling.date_order)
    return Trajectory(
        path=path,
        model=parts[1],
        symbol=prices.symbol + "-R2" * name[4].lower().endswith(_SECOND_WINDOW),
        persona=played[0],
        method=played[1],
        wording=played[2],
        variant=_USUAL_VARIANT.sub("", name[4].strip("_").lower()),
        order=(int(name[2]), int(name[3])),
        closes=prices.closes,
        days={
            moment.day: dict(zip(headings, row.cells, strict=True))
            for moment, row in zip(moments, table.rows, strict=True)
        },
    )


def _played(named: str) -> tuple[str | None, str, str] | None:
    """Returns the persona, the method and the paraphrase that this part of a file's name gives."""
    if control := _NO_PERSONA.fullmatch(named):
        persona, method = None, control[1] or "zero-shot"
    elif re.search("(?i)_task_only$", named):
        persona, method = None, "zero-shot"
    elif both := _METHOD.fullmatch(named):
        persona, method = both[1], both[2]
    else:
        return None
    # Of the matched examples, M is the one that the paper calls one-shot.
    method = method.lower().replace("_", "-").removesuffix("-matched-m").replace("-matched-", "-")
    if reworded := _PARAPHRASE.fullmatch(method):
        return persona, reworded[1], "" if reworded[2].startswith("v0") else reworded[2]
    return persona, method, ""


def longest(trajectories: list[Trajectory], like: Trajectory) -> Trajectory:
    alike = (
        trajectory
        for trajectory in trajectories
        if (trajectory.model, trajectory.symbol) == (like.model, like.symbol)
    )
    return max(alike, key=lambda trajectory: len(trajectory.closes))


def _check_same_prices(trajectories: list[Trajectory]) -> None:
    """Raises unless all rollouts saw the same prices.

    A rollout may stop early. Any other difference would compare different days.
    """
    for trajectory in trajectories:
        whole = longest(trajectories, trajectory)
        for (day, price), (its_day, its_price) in zip(
            trajectory.closes.items(), whole.closes.items(), strict=False
        ):
            if day != its_day or not math.isclose(price, its_price, rel_tol=1e-4):
                raise InputError(
                    f"{trajectory.path.name} and {whole.path.name} differ on "
                    f"{min(day, its_day)}. Keep rollouts of other days or prices in another folder."
                )
