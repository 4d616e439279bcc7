"""Decoding text files."""

import io
import json

from ..errors import InputError

NOT_TEXT_MESSAGE = "This is not a text file. Save it as text, or the spreadsheet as CSV."
ENCODING_HELP = "the input's encoding, such as cp1252 (default: UTF-8 or UTF-16)"


def decode_text(content: bytes, encoding: str | None = None, errors: str = "strict") -> str:
    """Decode `content` with universal newlines, or raise `InputError`.

    `encoding` is UTF-8 or UTF-16 by default. `errors` is the error handler of `bytes.decode`.
    """
    try:
        text = content.decode(encoding or json.detect_encoding(content), errors)
    except LookupError:
        raise InputError(f"There is no text encoding named {encoding!r}.") from None
    except UnicodeDecodeError as error:
        if b"\0\0\0" not in content:
            line_number = content.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"Line {line_number} is not {encoding or 'UTF-8'} text. Save the file as UTF-8. "
                "The command line also takes --encoding, such as cp1252."
            ) from None
        raise InputError(NOT_TEXT_MESSAGE) from None
    if "\0" in text:
        raise InputError(NOT_TEXT_MESSAGE)
    return io.StringIO(text.removeprefix("\ufeff"), newline=None).read()
