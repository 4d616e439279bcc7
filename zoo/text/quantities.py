"""English numbers, prices and times, and the French forms that have the same value."""

import re

CURRENCY_NAMES = {"$": "dollars", "€": "euros", "£": "livres", "¥": "yens"}
_UNIT_PATTERNS = {
    "$": r"(?:US ?)?\$|dollars?|USD",
    "€": "€|euros?|EUR",
    "£": "£|livres?|GBP",
    "¥": "¥|yens?|yuans?",
    "%": "%|pour ?cents?",
}
_UNITS = {"US$": "$", "USD": "$", "EUR": "€", "GBP": "£", "dollar": "$", "euro": "€"}
_SCALES = {
    "million": "million", "m": "million", "mn": "million",
    "billion": "milliard", "b": "milliard", "bn": "milliard",
    "trillion": "billion", "tn": "billion",
}  # fmt: skip
_ORDINALS = (
    "premi[eè]re?|Ier", "deuxième|seconde?|IIe", "troisième|IIIe", "quatrième|IVe", "cinquième|Ve",
    "sixième", "septième", "huitième", "neuvième", "dixième",
)  # fmt: skip
_CENTURIES = {"16": "XVI", "17": "XVII", "18": "XVIII", "19": "XIX", "20": "XX", "21": "XXI"}

# A number is complete only if no further digits are attached to it.
NUMBER_START = r"(?<!\d)(?<!\d[.,:/])"
NUMBER_END = r"(?![\d²³¹⁰-₉¼-¾⅐-⅞]|[.,:/]\d)"

TIME = (
    r"(?P<hour>1[0-2]|0?[1-9])(?:[:.](?P<minute>[0-5]\d))?\s?(?P<meridiem>[AaPp])(?:\.[Mm]\b\.?|[Mm]\b)"
    rf"|(?P<hour24>2[0-3]|[01]?\d):(?P<minute24>[0-5]\d){NUMBER_END}"
)
QUANTITY = (
    r"(?P<sign>(?<![^\s(])[-−+±])?(?P<currency>(?:US)?\$|[€£¥]|\b(?:USD|EUR|GBP))?(?(currency)\s?)"
    r"(?P<integer>[1-9]\d{0,2}(?:[, \u00a0\u202f]\d{3}(?!\d))++|\d++)(?:\.(?P<fraction>\d++))?"
    r"(?:[\s-]?(?P<scale>(?i:million|billion|trillion|bn)|(?(fraction)(?!)|thousand)"
    r"|(?(currency)(?i:mn?|b|tn)|(?!)))s?\b)?"
    r"(?(currency)|(?:[\s-]?(?P<unit>[%€£¥$](?!\d)|(?:per ?cent|dollars?|euros?|USD|EUR|GBP)\b))?)"
)


def describe_time(match: re.Match[str]) -> tuple[str, str]:
    """Return a pattern for the French forms of a match of `TIME`, and the 24-hour form."""
    hour = int(match["hour"] or match["hour24"])
    minute = match["minute"] or match["minute24"] or "00"
    minutes = rf"(?:\s?h(?:eures?)?\.?\s?|:){minute}(?!\d)"
    if minute == "00":
        minutes = rf"(?:{minutes}|\s?h(?:eures?)?\b(?!\s?\d))"
    if not match["meridiem"]:
        return f"{NUMBER_START}0?{hour}{minutes}", match[0]
    evening = r"\s(?:du soir|de l'après-midi|ce soir|p\.?m\b\.?)"
    is_morning = match["meridiem"] in "Aa"
    hour24 = hour % 12 + (0 if is_morning else 12)
    forms = [f"0?{hour24}{minutes}" + (f"(?!{evening})" if is_morning else r"(?!\sdu matin)")]
    if not is_morning:
        forms.append(f"{hour}{minutes}{evening}")
    if hour == 12 and minute == "00":
        forms.append(r"\bminuit\b" if is_morning else r"(?<!-)\bmidi\b")
    french = f"{hour24} h" if minute == "00" else f"{hour24} h {minute}"
    return f"{NUMBER_START}(?:{'|'.join(forms)})", french


def describe_quantity(match: re.Match[str]) -> tuple[str, str]:
    """Return a pattern for the French forms of a match of `QUANTITY`, and the preferred form."""
    groups = re.split(r"\D", match["integer"]) + ["000"] * (match["scale"] == "thousand")
    fraction, sign = match["fraction"], match["sign"] or ""
    scale = _SCALES.get((match["scale"] or "").lower(), "")
    unit = match["currency"] or match["unit"] or ""
    unit = "%" if unit.startswith("per") else _UNITS.get(unit.removesuffix("s"), unit)

    digits = "".join(groups)
    if len(groups) > 1:
        integer = "(?:" + "|".join(mark.join(groups) for mark in (r"\s?", ",", r"\.")) + ")"
    else:
        integer = re.sub(r"(?<=\d)(?=(?:\d{3}){1,4}$)", r"\\s?", digits)
    number = f"{integer}[.,]{fraction}" if fraction else integer
    number = rf"{NUMBER_START}{number}{NUMBER_END}(?!\s000\b)"
    # In "5 à 10 millions de dollars", the first number takes its scale and unit from the second.
    range_end = r"(?:\s?(?:à|et|ou|-|–)\s?\d[\d\s,.]*)?"
    scale_pattern = rf"{range_end}\s?{scale}s?\b" if scale else r"(?!\s?[mb]illi[oa])"
    pattern = f"{number}(?={scale_pattern})"
    if unit:
        names = f"(?:{_UNIT_PATTERNS[unit]})"
        suffix = rf"{scale_pattern if scale else range_end}\s?(?:de\s|d['’])?{names}"
        pattern = rf"(?:{number}(?={suffix})|{names}\s?{pattern}(?!\s?[%$€£¥]))"
    elif not scale:
        pattern += r"(?!\s?[$€£¥])" if has_no_unit(match.string, "$€£¥") else ""
        pattern += r"(?!\s?%)" if has_no_unit(match.string, "%") else ""
    signs = {"": r"(?<!\s[-−])(?<!^[-−])", "+": r"\+\s?", "±": r"±\s?"}
    pattern = signs.get(sign, r"(?:[-−–]|moins\s)") + pattern

    if not (scale or unit or len(groups) > 1):
        return pattern, match[0]
    french = sign + " ".join(groups) + (f",{fraction}" if fraction else "")
    if scale:
        french += f" {scale}" + ("" if digits in ("0", "1") else "s")
    if scale and unit in CURRENCY_NAMES:
        return pattern, f"{french} {"d'" if unit == '€' else 'de '}{CURRENCY_NAMES[unit]}"
    return pattern, f"{french} {unit}".rstrip()


def has_no_unit(sentence: str, symbols: str) -> bool:
    """Return whether `sentence` lacks the percent sign or currency `symbols`, even in words."""
    words = "cent" if symbols == "%" else "dollar|euro|pound|yen|USD|EUR|GBP"
    return not re.search(f"[{symbols}]|{words}", sentence)


def describe_ordinal(digits: str) -> tuple[str, str]:
    """Return a pattern for the French forms of the ordinal of `digits`, and its abbreviation."""
    forms = [f"{NUMBER_START}{digits}{NUMBER_END}"]
    if digits in _CENTURIES:
        forms.append(rf"\b{_CENTURIES[digits]}[eè]")
    elif len(digits) <= 2 and 1 <= int(digits) <= len(_ORDINALS):
        forms.append(rf"\b(?:{_ORDINALS[int(digits) - 1]})s?\b")
    return "|".join(forms), "1er" if digits == "1" else f"{digits}e"
