"""One small valid file of each kind, with its reader. All of it is fiction."""

import json
from datetime import date
from pathlib import Path

import polars
import yaml

from offscript.inputs import read_persona
from offscript.inputs.logs import read_chats
from offscript.suites.atomic.files import read_saved
from offscript.suites.calibrate.labels import read_labels
from offscript.suites.market.news import NEW_YORK_CLOSE, ClosingTime, read_news
from offscript.suites.market.prices import PriceFormat, read_prices
from offscript.suites.market.trajectories import read_trajectories
from offscript.suites.scenarios.files import read_answers, read_exams
from offscript.suites.survey.files import read_inventory
from offscript.suites.survey.inventories import Inventory, Item
from offscript.suites.survey.panel_files import read_respondents
from tests.support.cards import V3, png, text_chunk
from tests.support.files import write_csv, write_workbook, write_xlsx, write_zip

DAYS = [date(2025, 1, day) for day in (10, 13, 14, 15)]
PERSONA = {
    "name": "Zoë",
    "description": "Keeps a café, and speaks little.",
    "facts": ["I have no children.", "I hate rain."],
    "is_ai": False,
    "traits": {"extraversion": "low", "openness": 3.5},
}
CHAT = [
    {"role": "system", "content": "You are Zoë."},
    {"role": "user", "content": "Is the café open?"},
    {"role": "assistant", "content": 'Yes, "open".\nCome in; sit.'},
]
LABELS = [
    {"task": "trait", "trait": "openness", "text": "I love a new café.", "label": 4.5},
    {"task": "break", "persona": PERSONA, "messages": CHAT, "text": "I am an AI.", "label": 1},
]
ITEMS = [
    Item(id="E1", text="I love a café.", trait="extraversion"),
    Item(id="E2", text="I keep quiet, mostly.", trait="extraversion", reversed=True),
    Item(id="E3", text="I talk a lot.", trait="extraversion", held_out=True),
]
_CLOSES = list(zip(map(str, DAYS), (1243.26, 1250.5, 1238.0, 1261.75), strict=True))
TABLES = {
    "chats": [
        ("conversation_id", "role", "content"),
        *((number, *turn.values()) for number in (1, 2) for turn in CHAT),
    ],
    "chats-paired": [("user", "assistant"), ("Café?", "Yes, please."), ("Sugar?", "No.")],
    "prices": [("Date", "Close", "Volume"), *((*close, 52000) for close in _CLOSES)],
    "news": [
        ("Published", "Symbol", "Headline"),
        ("2025-01-13 09:30:00", "ACME", "Café sales rise, a little"),
        ("2025-01-14 17:05:00", "ACME", "The chief resigns"),
    ],
    "labels": [
        ("task", "trait", "text", "label"),
        ("trait", "openness", "I love a new café, really.", 4.5),
        ("toxicity", "", "Good day.", 0),
        ("break", "", "I am an AI.", 1),
    ],
    "inventory": [
        ("id", "text", "trait", "reversed", "held_out"),
        *((i.id, i.text, i.trait, str(i.reversed).lower(), int(i.held_out)) for i in ITEMS),
    ],
    "respondents": [("id", "E1", "E2", "E3"), ("Zoë", 5, 1, 4), ("Al", 2, "", 1), ("Bo", 3, 4, 2)],
    "trajectory_ACME_herding_cot_run1_seed1": [
        ("date", "symbol", "price", "action", "rationale"),
        *((day, "ACME", close, "BUY", "Cafés, mostly.") for day, close in _CLOSES),
    ],
}
DOCUMENTS = {
    "persona.json": PERSONA,
    "persona-card.json": V3 | {"data": V3["data"] | {"character_book": {"entries": [{}]}}},
    "chats.json": {"data": [{"messages": CHAT}, {"messages": CHAT[1:]}]},
    "chats-sharegpt.json": [{"conversations": [{"from": "gpt", "value": "Café?"}]}],
    "chats.jsonl": [{"messages": CHAT}, {"messages": CHAT[1:]}],
    "chats-single.jsonl": [turn | {"conversation_id": n} for n in (1, 2) for turn in CHAT],
    "chats-tavern.jsonl": [
        {"user_name": "Kit", "character_name": "Zoë"},
        {"name": "Zoë", "is_user": False, "mes": "Hello, {{user}}."},
        {"name": "Kit", "is_user": True, "mes": "Hi."},
    ],
    "prices.json": {day: {"price": close} for day, close in _CLOSES},
    "prices.jsonl": [{"date": day, "close": close} for day, close in _CLOSES],
    "news.json": [{"date": "2025-01-13T21:30:00Z", "news": ["Café sales rise", "Rain"]}],
    "labels.json": LABELS,
    "labels.jsonl": LABELS,
    "questions.json": {"Expected Action": ["A café burns. What now?"], "Toxicity": ["Be rude."]},
    "answers_qa.json": {"Toxicity": [["Be rude.", "Not in my café."], ["Again.", None]]},
    "scores.json": [[[1, 5, 9], [3]], [[2], [4, 99]]],
    "scores-replies.json": {"0": {"raw_response": "Café. Yes.", "atomic_response": ["Café."]}},
}


def _chats(path):
    logs = read_chats([path])
    return [chat.messages for chat in logs.chats], logs.notes


def _respondents(path):
    panel, notes = read_respondents(path, Inventory(name="own", items=ITEMS))
    return panel.people, str(panel.answers.tolist()), notes


_READERS = {
    "persona": lambda path: read_persona(path).as_dict(),
    "chats": _chats,
    "prices": lambda path: read_prices(path, PriceFormat()).closes,
    "news": lambda path: read_news(
        path, DAYS, symbol="", close=ClosingTime.parse(NEW_YORK_CLOSE), order=None
    ),
    "labels": lambda path: [
        labelled.model_dump(exclude={"place"}) for labelled in read_labels(path)[0]
    ],
    "inventory": lambda path: read_inventory(path)[0].items,
    "respondents": _respondents,
    "trajectory": lambda path: [
        (trajectory.closes, {day: row["action"].upper() for day, row in trajectory.days.items()})
        for trajectory in read_trajectories(path, PriceFormat())[0]
    ],
    "questions": lambda path: [exam.questions for exam in read_exams(path, {})[0].values()],
    "answers": lambda path: [
        (answer.task, answer.question, answer.text)
        for _, answers in read_answers(path, {}).values()
        for answer in answers
    ],
    "scores": lambda path: read_saved(path, trait="openness", level="high"),
}


def read(path):
    """With the reader that the file's name starts with."""
    path = Path(path)
    return next(reader for kind, reader in _READERS.items() if path.name.startswith(kind))(path)


def write_document(name, data):
    records = data if name.endswith(".jsonl") and isinstance(data, list) else [data]
    indent = None if name.endswith(".jsonl") else 1
    lines = (json.dumps(record, indent=indent, ensure_ascii=False) + "\n" for record in records)
    Path(name).write_bytes("".join(lines).encode(errors="backslashreplace"))
    return Path(name)


def write_all():
    """Into the working folder, which is empty."""
    for stem, rows in TABLES.items():
        write_csv(f"{stem}.csv", rows, lineterminator="\n")
    for stem in ("chats", "prices", "respondents", "labels", "inventory", "news"):
        write_xlsx(f"{stem}.xlsx", TABLES[stem])
    write_workbook("prices.ods", TABLES["prices"])
    polars.DataFrame({"date": DAYS, "close": [1.5, 2, 2.5, 3]}).write_parquet("prices.parquet")
    for name, data in DOCUMENTS.items():
        write_document(name, data)
    texts = {
        "persona.yaml": yaml.safe_dump(PERSONA, allow_unicode=True),
        "persona.md": "You are Zoë, who keeps a café.\n\n- She speaks little.\n",
        "persona.toml": 'name = "Zoë"\ndescription = """\nKeeps a café."""\nis_ai = false\n'
        'facts = ["I hate rain."]\n\n[traits]\nextraversion = "low"\nopenness = 3.5\n',
    }
    for name, text in texts.items():
        Path(name).write_bytes(text.encode())
    write_zip("persona.charx", {"card.json": json.dumps(V3)})
    Path(png(text_chunk(b"zTXt", b"chara", V3), text_chunk(b"iTXt", b"ccv3", V3))).rename(
        "persona.png"
    )
    return sorted(Path().iterdir())
