"""Regular expressions for the parts of a text that are copied and never translated."""

import re

# Contents of character classes. ORDINARY is what a network may read, rewrite or drop.
LATIN = r"A-Za-zÀ-ÖØ-öø-ɏḀ-ỿﬀ-ﬆ"
ORDINARY = rf"""{LATIN}0-9\s\u0300-\u036f\u00ad\u200b\ufeff.,;:!?'"‘’ʼ´“”„«»()…&%‐‑–—\-"""

_OTHER_LETTER = rf"[^\W\d_{LATIN}ʼ½¼¾²³¹⁰-₟⅐-⅞]"
_NON_ASCII_SYMBOL = rf"[^{ORDINARY}\x00-\x7f]"
_URL_CHARACTER = r"""(?:[^\s<>"`()\]“”]|\](?!\()|\([^\s()]*\))"""

CODE = r"(?<![`\\])(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`)"
URL = rf"(?<![\w+.-])(?i:[a-z][a-z0-9+]*+://|www\.|mailto:){_URL_CHARACTER}+(?<![.,;:!?'’*\]»])"
LINK_TARGET = r"(?:\((?:[^()]|\([^()]*+\))*+\)|\[[^\[\]]*+\])"
_IMAGE = rf"!\[[^\[\]]*+\]{LINK_TARGET}"
TAG = (
    rf"\[{_IMAGE}\]{LINK_TARGET}|{_IMAGE}"
    r"|</?[A-Za-z][^<>]*+>|<!--.*?-->|\{\\[^{}]*+\}|\[\^[^\]\s]++\]|\[\d++\]"
)
IDENTIFIER = "|".join(
    [
        r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+",  # e-mail address
        r"(?<!\w)[A-Za-z]:\\\S*[\w\\]",  # Windows path
        r"(?<![\w/.)<])(?:~|\.\.?)?/[\w.-]*\w(?:/[\w.-]*\w)*/?",  # POSIX path
        # File name, domain name or dotted name, but not "e.g.", "p.m." or "4.30pm".
        r"(?<![\w./\\-])(?![a-zA-Z]\.[a-zA-Z]\b|[\d.:]++[ap]\.m\b)(?:[\w-]++[./\\])*?[\w-]++"
        rf"(?:\.[\w-]++)*\.(?:[a-z][a-z0-9_]*+|[A-Z][A-Z0-9]{{1,3}})\b(?:/{_URL_CHARACTER}*[\w/])?"
        r"(?:\(\))?",
        r"(?<![\w.])\.[a-z]{2,}\b",  # dotfile
        r"(?<!\w)(?:__\w+__(?=\()|[^\W_]++(?:_++[^\W_]++)+|\w++(?=\(\)))(?:\(\))?",  # name in code
        r"(?<![\w-])--[a-z][\w-]*+|(?<![\w&])[@#]\w++",  # option, mention, hashtag
        r"\{\{[^{}]*+\}\}|\$?\{[^{}\s]*+\}|(?<!\d)%(?:\(\w+\))?[sd]\b|\$[A-Z_]{2,}",  # template
        r"&#?\w++;|\\[!-/:-@\[-`{-~]",  # entity, Markdown escape
        r"(?<!\w)\w{40,}+",  # hash or key
    ]
)
# A run of another script, with the spaces, digits and punctuation inside it.
OTHER_SCRIPT = (
    rf"{_OTHER_LETTER}(?:[\s\d.,;:!?'\u0300-\u036f-]{{0,12}}+{_NON_ASCII_SYMBOL})*+"
    r"[\u0300-\u036f]*+"
)
EMOJI = (
    r"(?:[\d#*]\ufe0f?\u20e3|[\u203c\u2049\u2139\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf"
    r"\u2b00-\u2bff\U0001f000-\U0001faff])"
    r"[\u200d\u20e3\ufe0e\ufe0f\u2190-\u2bff\U0001f000-\U0001faff\U000e0020-\U000e007f]*+"
    r"|(?<!\S)(?:[:;]-?[()DP]|<3|:[a-z_]++:)(?!\w)"
)

LATIN_LETTER = re.compile(f"[{LATIN}]")
OTHER_LETTER = re.compile(_OTHER_LETTER)
_VERBATIM = re.compile(f"{CODE}|{TAG}|{URL}|{IDENTIFIER}")
_VERBATIM_HINT = re.compile(r"[`<{\[@/\\_#%$&]|\.\w|--|\(\)|\w{40}")


def mask_verbatim(text: str, filler: str = "0") -> str:
    """Return `text` with each character of its code, tags, URLs and identifiers as `filler`.

    A pattern that runs on the result cannot match inside them, and its offsets apply to `text`.
    """
    if not _VERBATIM_HINT.search(text):
        return text
    return _VERBATIM.sub(lambda match: filler * len(match[0]), text)
