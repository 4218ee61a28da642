"""The ways in which a list writes its numbers, under Word's names for them. One that is not known gives digits."""

ROMAN = {
    "m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40,
    "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1,
}  # fmt: skip
# After the last sign, each is doubled: z, aa, bb.
LATIN, RUSSIAN = "abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхцчшщыэюя"
ALPHABETS = {"lowerLetter": LATIN, "upperLetter": LATIN, "russianLower": RUSSIAN, "russianUpper": RUSSIAN}
ALPHABETS["chicago"] = "*†‡§"
# After the last sign come digits.
SIGNS = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ganada": "가나다라마바사아자차카타파하",
    "hebrew1": "אבגדהוזחטי",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテト",
    "irohaFullWidth": "イロハニホヘトチリヌルヲワカヨタレソツネ",
}
COUNTING = ("chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCountingThousand")
UNITS = (
    *("", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
ORDINAL_ENDINGS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth",
    "twelve": "twelfth", "ty": "tieth",
}  # fmt: skip
LARGEST = 3999


def spell(number: int, style: str) -> str:
    if style == "none":
        return ""
    text = _spelled(number, style) if 0 < number <= LARGEST else ""
    if "upper" in style.lower():
        text = text.upper()
    return text or str(number).zfill(2 if style == "decimalZero" else 1)


def _spelled(number: int, style: str) -> str:
    if style in ALPHABETS:
        times, index = divmod(number - 1, len(ALPHABETS[style]))
        return ALPHABETS[style][index] * (times + 1)
    if style in SIGNS:
        return SIGNS[style][number - 1 : number]
    if style.endswith("Roman"):
        return _roman(number)
    if style == "ordinal":
        return f"{number}{'th' if 11 <= number % 100 <= 13 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
    if style in ("cardinalText", "ordinalText") and number < 100:
        return _words(number, style == "ordinalText").capitalize()
    if style in COUNTING and number < 100:
        digits = ["", *"一二三四五六七八九"]
        tens, units = divmod(number, 10)
        return (digits[tens] if tens > 1 else "") + ("十" if tens else "") + digits[units]
    return ""


def _roman(number: int) -> str:
    text = ""
    for letters, value in ROMAN.items():
        times, number = divmod(number, value)
        text += letters * times
    return text


def _words(number: int, is_ordinal: bool) -> str:
    words = UNITS[number] if number < 20 else f"{TENS[number // 10]}-{UNITS[number % 10]}".rstrip("-")
    if not is_ordinal:
        return words
    for ending, ordinal in ORDINAL_ENDINGS.items():
        if words.endswith(ending):
            return words.removesuffix(ending) + ordinal
    return words + "th"
