"""A prompt's paragraphs and list items, each with the headings and lead-ins that stand over it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import regex
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from offscript.inputs.prompts.layout import SourceLine, as_markdown, sections_of
from offscript.inputs.prompts.orders import Sense, is_an_order, sense_of

_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "maxNesting": 100})
    .enable("table")
    # Prompts are indented at will, and "---" under a line is more often a rule than a heading.
    .disable(["code", "lheading", "reference", "inline"])
)
_SENTENCE_GAP = regex.compile(
    r"(?<!\b(?:e\.g|i\.e|Dr|Mrs?|Ms|St)\.)(?<=[.!?]['\"”’]?)\s+(?=[\p{Lu}`¿¡{])|(?<=[。\uff01])"
)
_TITLE = re.compile(r"\[([^\[\].!]+)\]:?|(?:\*\*|__)([^.!*]+)(?:\*\*|__):?|=+ ?([^.!=]+)=+")
_RUN_IN = re.compile(r"(?:\*\*([^*.!:]{1,50})(?:[.:]\*\*|\*\*:)|([A-Z][A-Z' ]{3,30}):) (.+[^:])")
_BARE_TITLE = re.compile(r"[^\W\d][\w'’]*(?: [\w'’&]+){0,3}")
# A sign such as ❌ before an order may reverse it.
_SIGN = regex.compile(r"([\p{So}×])\uFE0F?\s*(?=.)")
_TITLE_LEVEL = 7  # Of a line that is set as a heading, though not in Markdown's way.
_COLONS = (":", "\uff1a")


class Passage(NamedTuple):
    text: str
    line: int  # Counted from 1.
    lead_ins: tuple[str, ...] = ()  # The outermost first.
    is_item: bool = False
    is_lead_in: bool = False  # It stands over the passages that follow.
    follows_a_list: bool = False

    @property
    def sentences(self) -> list[str]:
        return [part.strip() for part in _SENTENCE_GAP.split(self.text) if part.strip()]


@lru_cache(maxsize=256)
def passages_in(prompt: str) -> tuple[Passage, ...]:
    found: list[Passage] = []
    headings: list[dict[int, str]] = [{}]  # For each section that is open, by their level.
    for section in sections_of(prompt):
        del headings[len(section.tags) + section.is_resumed :]
        headings += ({} for _ in range(len(section.tags) + 1 - len(headings)))
        outer = [
            lead_in
            for own, tag in zip(headings, section.tags, strict=False)
            for lead_in in (*own.values(), tag)
        ]
        lines = as_markdown(section.text, section.line)
        tree = SyntaxTreeNode(_MARKDOWN.parse("\n".join(line.text for line in lines)))
        reader = _Reader(lines, outer, headings[-1])
        for passage in reader.blocks(tree.children):
            found.append(passage._replace(is_item=passage.is_item or section.is_an_entry))
    return tuple(passage for passage in found if any(map(str.isalnum, passage.text)))


def sentences_in(prompt: str) -> list[str]:
    """Returns the sentences of a prompt, without the marks of a list."""
    return [sentence for passage in passages_in(prompt) for sentence in passage.sentences]


@dataclass
class _Reader:
    lines: Sequence[SourceLine]
    outer: Sequence[str]
    headings: dict[int, str]
    lead_in: list[str] = field(default_factory=list)  # The line that ended in a colon, if any.
    opened_by: str = ""  # The marker of the item that that line was.
    since: list[str] = field(default_factory=list)  # The markers of the items after it.
    follows_a_list: bool = False

    def blocks(self, nodes: Sequence[SyntaxTreeNode]) -> Iterator[Passage]:
        for node in nodes:
            if node.type == "heading":
                yield self._heading(node, int(node.tag[1]), _text_of(node))
            elif node.type == "paragraph":
                yield from self._paragraph(node)
            elif node.type.endswith("_list"):
                for item in node.children:
                    yield from self._top_item(item)
                self.follows_a_list = True
            elif node.type == "table":
                yield from self._rows(node)
            else:
                yield from self.blocks(node.children)

    def _passage(self, node: SyntaxTreeNode, text: str, *inner: str, **flags: bool) -> Passage:
        lead_ins = (*self.outer, *self.headings.values(), *self.lead_in, *inner)
        line = self.lines[node.map[0] if node.map else 0].number
        return Passage(_plain(text), line, tuple(filter(None, map(_bare, lead_ins))), **flags)

    def _heading(self, node: SyntaxTreeNode, level: int, text: str) -> Passage:
        for deeper in [known for known in self.headings if known >= level]:
            del self.headings[deeper]
        self._lead_in_with("")
        passage = self._passage(node, text, is_lead_in=True)
        self.headings[level], self.follows_a_list = text, False
        return passage

    def _lead_in_with(self, text: str, marker: str = "") -> None:
        self.lead_in, self.opened_by, self.since = [text] if text else [], marker, []

    def _paragraph(self, node: SyntaxTreeNode) -> Iterator[Passage]:
        text, after = _text_of(node), node.next_sibling
        heads_a_list = after is not None and after.type.endswith("_list")
        if title := _TITLE.fullmatch(text):
            yield self._heading(node, _TITLE_LEVEL, next(filter(None, title.groups())))
        elif _BARE_TITLE.fullmatch(text) and (heads_a_list or text.isupper()):
            yield self._heading(node, _TITLE_LEVEL, text)
        elif (run_in := _RUN_IN.fullmatch(text)) and self._is_a_heading(run_in[1] or run_in[2]):
            if self.since:
                self._lead_in_with("")
            heading, rest = run_in[1] or run_in[2], run_in[3]
            # Under "**Things to avoid.**", each sentence is one of them.
            is_a_list = sense_of(_bare(heading)) is Sense.DONT
            for part in Passage(rest, 0).sentences if is_a_list else [rest]:
                yield self._passage(node, part, heading, is_item=is_a_list)
        elif _plain(text).endswith(_COLONS) or (heads_a_list and _leads_in(text)):
            self._lead_in_with("")
            *before, last = Passage(text, 0).sentences
            yield self._passage(node, " ".join(before), follows_a_list=self.follows_a_list)
            yield self._passage(node, last, is_lead_in=True)
            self._lead_in_with(last)
            self.follows_a_list = False
        else:
            # Lines under a lead-in are its list, even with no bullets, up to a blank line.
            if any(self.since) or (self.since and self.lines[node.map[0]].follows_a_gap):  # type: ignore[index]
                self._lead_in_with("")
            self.since.append("")
            is_item, is_after = bool(self.lead_in), self.follows_a_list
            yield self._passage(node, text, is_item=is_item, follows_a_list=is_after)

    def _is_a_heading(self, label: str) -> bool:
        """In an example, a label in bold is a speaker's."""
        above = (*self.outer, *self.headings.values(), *self.lead_in)
        return not is_an_order(label, 0.9) and Sense.EXAMPLE not in map(sense_of, map(_bare, above))

    def _top_item(self, item: SyntaxTreeNode) -> Iterator[Passage]:
        """An item such as "1. Never:" leads the items after it, where none is indented under it."""
        title = _text_of(item.children[0]) if len(item.children) > 1 else ""
        if item.markup == "." and _BARE_TITLE.fullmatch(_plain(title)):  # A numbered section.
            yield self._heading(item, _TITLE_LEVEL, title)
            yield from self.blocks(item.children[1:])
            return
        text = _text_of(item.children[0]) if len(item.children) == 1 else ""
        leads = _plain(text).endswith(_COLONS) or _TITLE.fullmatch(text)
        if leads or (item.markup == self.opened_by and set(self.since) - {item.markup}):
            self._lead_in_with("")
        if leads:
            yield self._passage(item, text, is_lead_in=True)
            self._lead_in_with(text, item.markup)
        else:
            self.since.append(item.markup)
            yield from self._item(item)

    def _item(self, item: SyntaxTreeNode, *above: str) -> Iterator[Passage]:
        lists = [child for child in item.children if child.type.endswith("_list")]
        text = " ".join(_text_of(child) for child in item.children if child not in lists)
        if sign := _SIGN.match(text):
            above, text = (*above, sign[1]), text[sign.end() :]
        *before, last = Passage(text, 0).sentences or [""]
        leads = bool(lists) and not _plain(last).endswith((".", "!"))
        yield self._passage(item, " ".join(before) if leads else text, *above, is_item=True)
        if leads:
            yield self._passage(item, last, *above, is_lead_in=True)
        for inner in (inner for listed in lists for inner in listed.children):
            yield from self._item(inner, *above, last if leads else "")

    def _rows(self, table: SyntaxTreeNode) -> Iterator[Passage]:
        header, *rows = (node for node in table.walk() if node.type == "tr")
        for row in rows:
            cells = zip(map(_text_of, header.children), map(_text_of, row.children), strict=True)
            yield self._passage(row, "; ".join(f"{name}: {cell}" for name, cell in cells if cell))


def _leads_in(paragraph: str) -> bool:
    last = Passage(paragraph, 0).sentences[-1]
    return last[-1].isalpha() or (sense_of(last) is Sense.DONT and not is_an_order(last))


def _text_of(node: SyntaxTreeNode) -> str:
    parts = (inner.content for inner in node.walk() if inner.type == "inline")
    return " ".join(" ".join(parts).split())


def _plain(text: str) -> str:
    return re.sub(r"^\[([^\[\]]+)\]$", r"\1", text.replace("**", "")).strip()


def _bare(lead_in: str) -> str:
    return _plain(lead_in).strip("*_: \uff1a").replace("_", " ")
