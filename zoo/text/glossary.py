"""Closed classes of English words, with the French forms that a translation may give them."""

WEEKDAYS = {
    "Monday": "lundi", "Tuesday": "mardi", "Wednesday": "mercredi", "Thursday": "jeudi",
    "Friday": "vendredi", "Saturday": "samedi", "Sunday": "dimanche",
}  # fmt: skip
MONTHS = {
    "January": "janvier", "February": "février", "March": "mars", "April": "avril", "May": "mai",
    "June": "juin", "July": "juillet", "August": "août", "September": "septembre",
    "October": "octobre", "November": "novembre", "December": "décembre",
}  # fmt: skip

# Whole sentences. A hypothesis must be one of the French forms, and the first is the fallback.
GREETINGS = {
    "hello": "Bonjour|Salut|Allô",
    "hi": "Salut|Bonjour",
    "yes": "Oui",
    "no": "Non",
    "goodbye": "Au revoir|Adieu",
    "bye": "Au revoir|Salut",
    "good morning": "Bonjour",
    "good afternoon": "Bonjour|Bon après-midi",
    "good evening": "Bonsoir",
    "good night": "Bonne nuit",
    "please": "S'il vous plaît|S'il te plaît",
    "thanks": "Merci",
    "thank you": "Merci|Je vous remercie|Je te remercie",
    "sorry": "Désolé|Désolée|Pardon",
    "welcome": "Bienvenue",
}

# Regular expressions for what French may write in place of an acronym, which may also stay.
ACRONYM_TRANSLATIONS = {
    "AIDS": "sida", "ASAP": "possible", "ATM": "distributeurs?|guichets?", "CEO": "PDG|direct\\w+",
    "CFO": "direct\\w+", "CFSP": "PESC", "CHF": "francs?", "CIS": "CEI", "CZK": "couronnes?",
    "DNA": "ADN", "DRC": "RDC", "ECB": "BCE", "EEC": "CEE", "EFSF": "FESF", "EIB": "BEI",
    "EPP": "PPE", "ESM": "MES", "EUR": "euros?", "GBP": "livres?", "GDP": "PIB", "GDR": "RDA",
    "GMO": "OGM", "GNP": "PNB", "HIV": "VIH", "HUF": "forints?", "IAEA": "AIEA", "ICAO": "OACI",
    "ICC": "CPI", "ICRC": "CICR", "ICT": "TIC", "IEA": "AIE", "ILO": "OIT", "IMF": "FMI",
    "IOC": "CIO", "IPCC": "GIEC", "IVF": "FIV", "LNG": "GNL", "MEP": "\\w*députée?s?",
    "MRI": "IRM", "NAFTA": "ALENA", "NATO": "OTAN", "NGO": "ONG", "NHL": "LNH", "OAS": "OEA",
    "OECD": "OCDE", "OPEC": "OPEP", "PLO": "OLP", "PRC": "RPC", "RCMP": "GRC", "RNA": "ARN",
    "SARS": "SRAS", "SME": "PME", "STD": "MST", "SUV": "VUS|4x4", "UAE": "[EÉ]AU|[EÉ]mirats",
    "UFO": "OVNI", "UNDP": "PNUD", "UNEP": "PNUE", "UNHCR": "HCR", "UNO": "ONU|Nations unies",
    "USA": "[EÉ]tats-Unis|américaine?s?", "USD": "dollars?", "USSR": "URSS", "VAT": "TVA",
    "WHO": "OMS", "WMD": "ADM", "WTO": "OMC", "WWII": "Guerre mondiale",
}  # fmt: skip
# These keep their capitals even in an all-caps sentence, where the other words lose theirs.
ACRONYMS = frozenset(
    """
    AI API BBC CD CIA CNN CPU CSV DVD EU FBI FIFA GPS GPU HTML ID II III IV JSON LSTM NASA NBA OK PC
    PDF SMS SQL TV UK UN UNESCO UNICEF URL USB
    """.split()  # noqa: SIM905
) | (ACRONYM_TRANSLATIONS.keys() - {"WHO"})

# No sentence ends with one of these, and none is an acronym when it is written in capitals.
FUNCTION_WORDS = frozenset(
    """
    a all an and any are as at because but by can did for from had has if in into is its my not of
    on or our than that the their to was were whether which whose will with you your
    """.split()  # noqa: SIM905
)
# After an ambiguous period, one of these starts a new sentence.
SENTENCE_OPENERS = frozenset(
    """
    he how however i it let my please she thank thanks the there these they this we what when where
    who why you
    """.split()  # noqa: SIM905
)
