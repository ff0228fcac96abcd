"""A table with one spectrum in each row, under a header that holds the axis."""

from typing import cast, get_args

import numpy as np

from analytics.arrays import Indices
from analytics.errors import InputError, listing
from analytics.io import words
from analytics.io.choices import FileChoices
from analytics.io.contents import Contents, Piece
from analytics.io.limits import check_size
from analytics.io.tables import preamble
from analytics.io.tables.axis import AxisLabels, is_damaged_label, is_monotonic
from analytics.io.tables.fields import check_ids, named_columns
from analytics.io.tables.header import Header
from analytics.io.tables.sheet import Sheet
from analytics.spectra import Signal


def read_rows(sheet: Sheet, header: Header, choices: FileChoices) -> Contents:
    axis = header.axis
    check_size(int(sheet.numeric[header.row + 1 :, axis.positions[0]].sum()), len(axis.values))
    names = _names(sheet, header)
    body, left_out = _body(sheet, header)
    used = sheet.written[body].any(axis=0) | sheet.written[header.row]
    fields = np.setdiff1d(np.flatnonzero(used), axis.positions)
    _check_row_ends(sheet, body, fields, names, axis)
    ends = [end for end in (choices.axis_from, choices.axis_to) if end]
    if unknown := [end for end in ends if end not in header.cells]:
        raise InputError(f"No column is headed {listing(unknown)}. Choose the axis's ends again.")
    if not ends:
        _check_headers(sheet, body, fields, names, axis)
    values = sheet.values(body, axis.positions)
    cells = sheet.columns(fields, body)
    columns, ids = named_columns([names[at] for at in fields], cells, sheet.mark, choices.id_column)
    check_ids(columns, [f"line {line}" for line in sheet.line_numbers[body]])

    corner = [names[at] for at in fields[:1] if words.names_axis(names[at])]
    heading = " ".join([axis.wording, *corner])
    title = "\n".join(sheet.prose(left_out[left_out < body[0]]))
    unit = words.axis_unit(heading) or preamble.stated_unit(title)
    piece = Piece(values, axis.values, unit, words.signal_kind(heading), columns)
    notes = sheet.left_out(left_out)
    if numeric := [names[at] for at in fields if sheet.numeric[header.row, at]]:
        notes.append(f"{listing(numeric)} does not continue the axis, and stays a column.")
    if not is_monotonic(axis.values):
        notes.append("The axis was not in order, and is sorted.")
    return Contents(
        pieces=_as_described_by_columns(_with_pixel_axis(piece)), id_column=ids, notes=notes
    )


def _names(sheet: Sheet, header: Header) -> list[str]:
    """A header of two rows has some names in the row above the axis, or below it."""
    names = header.cells
    for row in (header.row - 1, header.row + 1):
        if 0 <= row < len(sheet) and not sheet.numeric[row].any() and sheet.written[row].sum() > 1:
            names = [name or other for name, other in zip(names, sheet.row(row), strict=True)]
    return [name.lstrip("#").strip() if at == 0 else name for at, name in enumerate(names)]


def _body(sheet: Sheet, header: Header) -> tuple[Indices, Indices]:
    """The rows that are spectra, and the others but for headers."""
    positions = header.axis.positions
    below = np.arange(header.row + 1, len(sheet))
    below = below[[sheet.lines[row] != sheet.lines[header.row] for row in below]]
    measured = np.asarray(sheet.numeric[:, positions].any(axis=1))[below]
    # A sample without its spectrum is kept as a gap. A note at the foot is not.
    full = (sheet.lengths[below] > positions.max()) & sheet.written[below].any(axis=1)
    among = np.logical_or.accumulate(measured) & np.logical_or.accumulate(measured[::-1])[::-1]
    labelled = sheet.numeric[below].any(axis=1) & (sheet.written[below].sum(axis=1) > 1)
    cut = sheet.ends_abruptly & (below == len(sheet) - 1)
    is_spectrum = measured | (full & (among | labelled)) | (labelled & (cut | among))
    first = int(sheet.written[header.row].argmax())
    for at, label in enumerate(sheet.column(first, below)):
        if label and label == header.cells[first] and first < positions[0] and measured[at]:
            raise InputError(
                f"Line {sheet.line_numbers[below[at]]} starts a second table with another header."
                " Save each table as a file of its own."
            )
        if label.startswith("# ") or words.is_summary(label, at, len(below)):
            is_spectrum[at] = False
        if " " in label and sheet.written[below[at]].sum() == 1:  # a subheading
            is_spectrum[at] = False
    if not is_spectrum.any():
        raise InputError("There is no spectrum below the header. Export the file again.")
    return below[is_spectrum], np.r_[: header.row, below[~is_spectrum]]


def _check_row_ends(
    sheet: Sheet, body: Indices, fields: Indices, names: list[str], axis: AxisLabels
) -> None:
    """One cell too many or too few shifts a spectrum along the axis."""
    unnamed = [at for at in fields if at > axis.positions[-1] and not names[at]]
    overflowing = body[sheet.numeric[np.ix_(body, unnamed)].any(axis=1)] if unnamed else []
    if len(overflowing):
        raise sheet.fault(overflowing[0], "has a number in a column without a header")
    needed = max(axis.positions.max(), *fields, 0) + 1
    short = body[sheet.lengths[body] < needed]
    if 0 < len(short) < len(body) and not all(at in unnamed for at in fields[-1:]):
        raise sheet.fault(short[0], f"has {sheet.lengths[short[0]]} of {needed} cells")


def _check_headers(
    sheet: Sheet, body: Indices, fields: Indices, names: list[str], axis: AxisLabels
) -> None:
    """A point whose header is damaged would pass for a reference value."""
    first, last = axis.positions[0], axis.positions[-1]
    for at in fields[(fields >= first - 1) & (fields <= last + 1)]:
        inner = axis.values if at < first else axis.values[::-1]
        measured = sheet.numeric[body, at].all() and (sheet.numbers[body, at] % 1).any()
        if measured and (first < at < last or is_damaged_label(names[at], inner, sheet.mark)):
            raise InputError(
                f'Column {at + 1} is headed "{names[at][:40]}", where a point of the axis belongs.'
                " Correct that header, or move the column."
            )


def _with_pixel_axis(piece: Piece) -> Piece:
    """BUCHI ProxiMate files number their pixels, and give each detector's wavelength polynomial."""
    if not {"#X1", "#X2", "#X3"} <= piece.columns.keys():
        return piece
    settings = [set(map(str, piece.columns.pop(name))) for name in ("#X1", "#X2", "#X3")]
    try:
        (first,), (last,), (polynomial,) = settings
        pixels = np.arange(int(first), int(first) + piece.values.shape[1])
        coefficients = [float(term) for term in polynomial.split(";")]
        if pixels[-1] != int(last):
            raise ValueError
    except ValueError as error:
        raise InputError(
            "This ProxiMate file has several detectors or wavelength calibrations."
            " Export it with wavelengths as the headers."
        ) from error
    piece.axis, piece.axis_unit = np.polyval(coefficients, pixels + 1).astype(float), "nm"
    return piece


def _as_described_by_columns(piece: Piece) -> list[Piece]:
    """Exports name the axis unit and the signal in two columns of their own."""
    units = set(piece.columns.get("axis_unit", []))
    if len(units) == 1 and isinstance(unit := units.pop(), str):
        piece.axis_unit = unit
        del piece.columns["axis_unit"]
    signals = list(piece.columns.get("signal", []))
    if signals and set(signals) <= set(get_args(Signal)):
        return piece.by_signal(cast(list[Signal], list(piece.columns.pop("signal"))))
    return [piece]
