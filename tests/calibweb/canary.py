"""Looking for a known value in anything that the application sends."""

import base64
import io
import re
import subprocess
import zipfile
from functools import cache

import numpy as np

PACKED_ARRAY = re.compile(rb'bdata(?:"|&quot;): ?(?:"|&quot;)([^"&]*)')


def holds(content, value):
    """As text, rounded to no less than one decimal, or as a binary number."""
    rounded = (re.escape(f"{value:.{decimals}f}") for decimals in (1, 2, 3))
    # Looking behind only after the digits have matched makes the search many times as fast.
    short, middle, long = (rf"{one}(?<![\d.]{one})" for one in rounded)
    as_text = re.compile(rf"{short}(?!\d)|{middle}(?!\d)|{long}".encode())
    binary = np.float32(value).tobytes(), np.float64(value).tobytes()
    return any(as_text.search(one) or any(b in one for b in binary) for one in layers(content))


@cache
def layers(content):
    """The content with its packing undone: ZIP files, workbooks, model files, PDFs and plots."""
    if content.startswith(b"%PDF-"):
        reading = ["pdftotext", "-", "-"]
        return [subprocess.run(reading, input=content, capture_output=True, check=True).stdout]
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return [one for name in archive.namelist() for one in layers(archive.read(name))]
    arrays = (one.replace(rb"\u002f", b"/") for one in PACKED_ARRAY.findall(content))
    return [content, *map(base64.b64decode, arrays)]
