"""Whatever happens to a file, the outcome is spectra or a clear error, in bounded memory."""

import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.analytics.io import test_channels
from tests.analytics.io import written_files as written
from tests.analytics.io.written_files import AXIS, VALUES, preview, table

CASES = Path(__file__).with_name("cases")
FILES = {name: content for name, (content, _) in written.BINARY_FILES.items()} | {
    "jcamp, linked": (CASES / "02_link_concentrations.jdx").read_bytes(),
    "jcamp, compressed": written.jcamp("1AJT%j\n5BjW\n10c", 10),
    "jcamp, points": written.jcamp("1.5, 2; 4, 3\n9, 6", 3, "XYPOINTS=(XY..XY)"),
    "rows": (CASES / "12_missing.csv").read_bytes(),
    "decimal commas": (CASES / "03_decimal_comma.csv").read_bytes(),
    "pairs": (CASES / "13_result_kinds.csv").read_bytes(),
    "columns": table([["nm", "a", "b", "c"], *zip(AXIS, *VALUES, strict=True)]).encode(),
    "bare matrix": table(VALUES[:, 6:16].T, " ").encode(),
    "reference values": (CASES / "07_reference.csv").read_bytes(),
    "channels": test_channels.jaz(VALUES[0]).encode(),
    "channels without headings": test_channels.svc().encode(),
    "zip": written.zipped({"a.csv": "1000,1\n1002,2\n1004,4\n"}),
}
AWKWARD = [b"\xff\xff\xff\x7f", b"\xff" * 4, bytes(4), b"\0\0\xc0\x7f", b"\xfc\xff"]
AWKWARD += [b"\n", b'"', b",", b";", b" ", b"-", b"e999", b"9" * 20, b"##END=\n", b"s99999999"]


@st.composite
def mutated(draw, content):
    data = bytearray(content)
    # Padding is most of a small binary file, and changing it shows nothing.
    places = [at for at in range(len(data)) if any(data[max(at - 3, 0) : at + 2])]
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.sampled_from(places))
        new = draw(st.sampled_from(AWKWARD) | st.binary(max_size=4))
        data[at : at + draw(st.sampled_from([len(new), len(new), 0, 7, len(data)]))] = new
    return bytes(data)


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
@pytest.mark.parametrize("name", FILES)
def test_a_mutated_file_gives_spectra_or_a_clear_error(name):
    preview({"file": FILES[name]})  # so that importing its reader does not count as memory

    @settings(max_examples=40, derandomize=True, deadline=None, database=None)
    @given(mutated(FILES[name]))
    def check(content):
        tracemalloc.start()
        try:
            found = preview({"file": content})
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert found.spectra is not None or found.error or found.questions
        assert peak < 50_000_000

    check()
