"""Ids, reference values and labels from the cells beside the spectra."""

import math
import re

import numpy as np
import pandas as pd

from analytics.errors import InputError, listing
from analytics.io import words
from analytics.io.choices import DecimalMark
from analytics.io.contents import Columns, unused_name
from analytics.io.tables.numbers import SEPARATOR, is_missing, number, numbers

_CODE = re.compile(r"0\d+|\d{16,}")  # would change as a number
_LIMIT = re.compile(r"([<>≤≥]=?)\s*(.*)")


def named_columns(
    names: list[str], cells: list[list[str]], mark: DecimalMark, id_column: str | None
) -> tuple[Columns, str]:
    """The typed columns, and the header of the ids. Those stay text, and come first as "sample"."""
    texts: dict[str, list[str]] = {}
    for position, (name, column) in enumerate(zip(names, cells, strict=True), start=1):
        if name or any(column):
            texts[unused_name(" ".join(name.split()) or f"column {position}", texts)] = column
    ids = id_column if id_column in texts else words.id_column(list(texts))
    first = next(iter(texts), None)
    if ids is None and first and _are_ids(first, texts[first], mark):
        ids = first
    columns: Columns = {} if ids is None else {"sample": list(texts.pop(ids))}
    for name, column in texts.items():
        columns[unused_name(name, {"sample", *columns})] = typed(column, mark)
    return columns, ids or ""


def _are_ids(name: str, cells: list[str], mark: DecimalMark) -> bool:
    """For a first column whose header is no known word for ids."""
    if not all(cells) or re.search(r"date|time", name, re.I):
        return False
    if name == "column 1" or words.names_axis(name):
        return all(cell.isdigit() or np.isnan(number(cell, mark)) for cell in cells)
    text = all(np.isnan(number(cell, mark)) or _CODE.fullmatch(cell) for cell in cells)
    return text and len(set(cells)) == len(cells) and not any(map(_LIMIT.match, cells))


def typed(cells: list[str], mark: DecimalMark) -> pd.Series:
    """Numbers where the column is mostly numbers; "<0.1" and other words stay text among them."""
    distinct = list(set(cells))
    plain = numbers([cell.replace(SEPARATOR, " ") for cell in distinct], mark)[0].tolist()
    read = {
        cell: value if math.isfinite(value) else _value(cell, mark)
        for cell, value in zip(distinct, plain, strict=False)
        if math.isfinite(value) or not is_missing(cell)
    }
    text = [cell for cell, value in read.items() if isinstance(value, str)]
    labels = [cell for cell in text if not _LIMIT.match(cell)]
    if 2 * len(labels) > len(read) or any(map(_CODE.fullmatch, read)):
        return pd.Series([cell if cell in read else np.nan for cell in cells])
    column = pd.Series([read.get(cell, np.nan) for cell in cells], dtype=object if text else float)
    whole = all(cell.lstrip("-").isdigit() and cell.isascii() for cell in distinct)
    return column.astype(int) if whole and not text else column


def _value(cell: str, mark: DecimalMark) -> float | str:
    limit = _LIMIT.match(cell)
    value = number(limit[2] if limit else cell.removesuffix("%"), mark)
    if not np.isfinite(value):
        return cell
    return f"{limit[1]}{value:.15g}" if limit else value


def check_ids(columns: Columns, places: list[str]) -> None:
    """Refuse a table in which only some spectra have an id."""
    ids = columns.get("sample", [])
    empty = [place for place, sample in zip(places, ids, strict=False) if not sample]
    if empty and len(empty) == len(ids):
        del columns["sample"]
    elif empty:
        raise InputError(f"The sample id is empty in {listing(empty)}. Fill it in.")
