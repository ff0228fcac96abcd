"""The words with which files name axis units, signals and sample ids."""

import re

from analytics.spectra import Signal

_UNITS = {
    "Raman shift cm-1": r"raman.?shift|rel\.? ?(1/cm|cm)",
    "cm-1": r"cm ?\^?[({]?[-−⁻–][1¹]|cm\.1|1/cm|wave.?numbers?|wellenzahl",
    "µm": r"(?<![a-z])([µμu]m|microns?|micromet(er|re)s?)(?![a-z])",
    "nm": r"(?<![a-z])nm(?![a-z])|nanomet(er|re)s?",
}
_SIGNALS: dict[Signal, str] = {
    "absorbance": r"absorban[cz]|\babs\b|log ?(10)? ?\(? ?1 ?/ ?[rt]|^a$|extinktion",
    "kubelka_munk": r"kubelka|^k-?m$|^f\(r\)$",
    "percent_transmittance": r"% ?t\b|\bt ?[(\[]?%|% ?transmi|transmi\w* ?[(\[]?%",
    "percent_reflectance": r"% ?r\b|\br ?[(\[]?%|% ?reflect|reflect\w* ?[(\[]?%",
    "transmittance": r"transmittance|transmission|^t$",
    "reflectance": r"reflectance|^r$",
    "interferogram": r"interferogram",
    "intensity": r"intensit|\bcounts\b|single.?beam|radiance",
}
_AXIS = (
    r"(?<![a-z])wave|lambda|λ|wellen(l|zahl)|longueur d|longitud de onda|raman.?shift"
    r"|^#?(x|wl|wn|axis|pixels?|channel|shift)(\W*$| ?[(\[])"
)
FOOT = 8  # the last rows of a table, where summaries stand
_SUMMARY = r"(mean|average|avg|total|sum|median|st?d\.? ?(dev)?|min|max|count):?"
_IDS = [
    r"sample",
    r"sample ?(id|name|no|nr|number|code)",
    r"id",
    r"(lab|lims|specimen) ?(id|no|nr|number|code)|specimen|name|probe(nname|nnummer)?"
    r"|[ée]chantillon|muestra|amostra|campione|samples|identifier",
    r"id \D*|.* sample ?(id|name)|code|label|file ?name|spectrum",
]


def axis_unit(text: str) -> str:
    return next((unit for unit, words in _UNITS.items() if re.search(words, text, re.I)), "")


def signal_kind(text: str) -> Signal:
    kinds = (kind for kind, words in _SIGNALS.items() if re.search(words, text.strip(), re.I))
    return next(kinds, "unknown")


def is_signal_word(text: str) -> bool:
    """Whether it is only a heading such as "Abs", and no id such as "A" or "Abs 12"."""
    return len(text) > 1 and signal_kind(text) != "unknown" and not re.search(r"\d\W*$", text)


def is_summary(label: str, row: int, rows: int) -> bool:
    """Whether a row near the foot of a table holds means or the like."""
    return row > 0 and row >= rows - FOOT and bool(re.fullmatch(_SUMMARY, label, re.I))


def names_axis(text: str) -> bool:
    """By a word for it, or by a unit alone: "size (µm)" has a unit too, and is no axis."""
    rest = re.sub("|".join(_UNITS.values()), "", text, flags=re.I)
    only_unit = rest != text and re.fullmatch(r"[\W_]*(x|a|abs|r|t|s)?[\W_]*", rest, re.I)
    return bool(only_unit or re.search(_AXIS, text, re.I))


def id_column(names: list[str]) -> str | None:
    """The header that most clearly stands for sample ids."""
    plain = {name: re.sub(r"[\W_]+", " ", name).strip().lower() for name in names}
    return next(
        (name for words in _IDS for name in names if re.fullmatch(words, plain[name])), None
    )
