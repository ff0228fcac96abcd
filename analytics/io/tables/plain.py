"""Tables without an axis: reference values under a header, and bare numbers."""

import numpy as np
import pandas as pd

from analytics.arrays import Indices
from analytics.errors import InputError
from analytics.io import words
from analytics.io.choices import FileChoices
from analytics.io.contents import Contents, Piece
from analytics.io.tables.axis import looks_like_ids
from analytics.io.tables.fields import check_ids, named_columns
from analytics.io.tables.sheet import Sheet
from analytics.io.tables.smoothness import is_smooth

MOST_REFERENCE_COLUMNS = 30  # in a matrix without names


def read_plain(sheet: Sheet, choices: FileChoices) -> Contents:
    header = _header(sheet, choices.holds == "reference")
    names = [] if header is None else [name for name in sheet.row(header) if name]
    is_axis = choices.holds == "axis" or (len(names) == 1 and words.names_axis(names[0]))
    if header is not None and not is_axis:
        return _read_named(sheet, header, choices)
    rows = np.flatnonzero(sheet.numeric.any(axis=1))
    if len(rows) <= len(sheet) / 10:
        raise InputError(
            "The file holds no spectra and no table of reference values."
            " Check that it is the right file."
        )
    used = np.flatnonzero(sheet.written[rows].any(axis=0))
    notes = sheet.left_out(np.flatnonzero(~sheet.numeric.any(axis=1)))
    if not _starts_with_ids(sheet.numbers[np.ix_(rows, used)]):
        return Contents(matrices=[sheet.values(rows, used)], notes=notes)
    ids: list[object] = list(sheet.column(used[0], rows))
    values = sheet.values(rows, used[1:])
    if choices.holds == "spectra" or (choices.holds is None and is_smooth(values)):
        return Contents(pieces=[Piece(values, columns={"sample": ids})], notes=notes)
    table = numbered_table(values)
    table.insert(0, "sample", ids)
    return Contents(tables=[table], notes=notes)


def _starts_with_ids(numbers: np.ndarray) -> bool:
    """Text, or whole numbers that count upwards beside numbers that are not whole."""
    first = numbers[:, 0]
    counted = len(first) > 2 and looks_like_ids(first) and np.median(np.diff(first)) == 1
    return bool(np.isnan(first).all() or (counted and (numbers[:, 1:] % 1 > 0).any()))


def numbered_table(values: np.ndarray) -> pd.DataFrame:
    """Reference values that came without names."""
    count = values.shape[1]
    return pd.DataFrame(
        values, columns=["y"] if count == 1 else [f"y{n + 1}" for n in range(count)]
    )


def _header(sheet: Sheet, any_names: bool) -> int | None:
    """The best row of names near the top: one with a word for ids, then the widest."""
    written, numeric = sheet.written[:60].sum(axis=1), sheet.numeric[:60].sum(axis=1)
    ranked = []
    for row in range(min(len(sheet) - 1, 50)):
        wordy = any_names or 2 * numeric[row] < written[row]
        has_ids = bool(wordy and written[row] > 1 and words.id_column(sheet.row(row)))
        wide = 2 * written[row] > np.median(written[row + 1 :])
        if wide and (numeric[row] == 0 or has_ids):
            above_numbers = numeric[row + 1 : row + 3].any()
            if has_ids or (above_numbers and (numeric[:row] < max(written[row] - 1, 2)).all()):
                ranked.append(((has_ids, written[row], numeric[row + 1] > 0, -row), row))
    return max(ranked)[1] if ranked else None


def _read_named(sheet: Sheet, header: int, choices: FileChoices) -> Contents:
    body, left_out = _body(sheet, header)
    fields = np.flatnonzero(sheet.written[header] | sheet.written[body].any(axis=0))
    long = body[sheet.written[body, sheet.lengths[header] :].any(axis=1)]
    if len(long):
        raise sheet.fault(long[0], "has more cells than the header")
    names = sheet.texts([header], fields)[0]
    cells = sheet.columns(fields, body)
    if not cells:
        raise InputError("There is no row below the header. Export the file again.")
    columns, ids = named_columns(names, cells, sheet.mark, choices.id_column)
    check_ids(columns, [f"line {line}" for line in sheet.line_numbers[body]])
    table = pd.DataFrame(columns)
    if header + 1 in left_out and sheet.written[header + 1].sum() > 0:
        units = zip(names, sheet.texts([header + 1], fields)[0], strict=True)
        table.attrs["units"] = {name: unit.strip("[]()") for name, unit in units if unit}
    return Contents(tables=[table], id_column=ids, notes=sheet.left_out(left_out))


def _body(sheet: Sheet, header: int) -> tuple[Indices, Indices]:
    below = np.arange(header + 1, len(sheet))
    first = int(sheet.written[header].argmax())
    alone = (sheet.written[below].sum(axis=1) == 1) & (sheet.written[header].sum() > 1)
    counts = sheet.numeric[below].sum(axis=1)
    wordy = counts == 0
    in_doubt = wordy | (counts == sheet.numeric[header].sum())
    in_doubt[-words.FOOT :] = True
    is_row = np.ones(len(below), dtype=bool)
    for at in np.flatnonzero(in_doubt).tolist():
        row = below[at]
        label = sheet.column(first, [row])[0]
        is_note = alone[at] and wordy[at] and (sheet.lengths[row] == 1 or " " in label)
        is_units = (
            at == 0
            and wordy[at]
            and not wordy.all()
            and label.lower() in ("", "unit", "units", "-")
        )
        is_summary = words.is_summary(label, at, len(below))
        is_repeat = sheet.lines[row] == sheet.lines[header]
        is_row[at] = not (is_note or is_units or is_summary or is_repeat)
    return below[is_row], np.r_[:header, below[~is_row]]
