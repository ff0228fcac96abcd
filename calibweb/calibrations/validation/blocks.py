"""What tabs and reports are made of. A page and a PDF draw the same blocks; all text is plain."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from calibweb.calibrations.figures import Plot

TONES = {"met": "good", "not met": "bad", "not assessed": "warn", "reported": "info"}


@dataclass(frozen=True)
class Cell:
    text: str
    tone: str = ""  # good, warn, bad or info: shown as a status
    url: str = ""
    is_term: bool = False  # a page explains it from the glossary

    @classmethod
    def outcome(cls, words: str) -> "Cell":
        return cls(words.capitalize(), TONES[words])


@dataclass(frozen=True)
class Table:
    """`layout` has a letter for each column: text, number, explanation, or digest."""

    header: Sequence[str]
    layout: str
    rows: Sequence[Sequence[str | Cell]]
    title: str = ""
    note: str = ""
    linked: Sequence[int] = ()  # the data set's row behind each line, for the page's selection
    kind: str = "table"


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, str]]
    kind: str = "facts"


@dataclass(frozen=True)
class Note:
    text: str
    tone: str = ""
    lead: str = ""  # a few words in bold before the text
    kind: str = "note"


@dataclass(frozen=True)
class Tile:
    label: str
    value: str | float | None  # a page rounds a number
    unit: str = ""
    note: str = ""
    help: str = ""
    tone: str = ""


@dataclass(frozen=True)
class Tiles:
    tiles: Sequence[Tile]
    kind: str = "tiles"


@dataclass(frozen=True)
class Plots:
    plots: Sequence[Plot]
    kind: str = "plots"


Block = Table | Facts | Note | Tiles | Plots


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)


def not_assessed(why: object) -> Note:
    return Note(str(why), "warn", "Not assessed.")


def probability(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def quantity(text: str, unit: str) -> str:
    return f"{text} {unit}".strip()
