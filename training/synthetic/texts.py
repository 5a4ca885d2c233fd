"""What synthetic fields say."""

from eigendigit.fields.alphabet import DIGITS
from training.synthetic.dice import Dice

_DIGIT_ODDS = (11, 15, 12, 9, 10, 10, 8, 9, 8, 10)
_LENGTHS = {1: 21, 2: 32, 3: 21, 4: 11, 5: 10, 6: 3, 7: 1.2, 8: 0.6, 10: 0.4}
_LETTERS = "eeeeeettttaaaaoooiiinnnnsssrrrrhhhllddduuccmmmffywwgpbvkxjqz"
_UNLIKE_DIGITS = "ABCDEFHKMNPRVWYAABBCCDEFemnkwtfdr"
_UNITS = ("kg", "cm", "mm", "m", "km", "ml", "am", "pm", "h", "k", "%", "%", "%", "°", "€", "°C")
_UNITS += ("g", "g", "²", "²", "³", "m²", "lb")


def digits(dice: Dice, count: int) -> str:
    text = "".join(dice.choices(DIGITS, _DIGIT_ODDS, k=count))
    if count > 1 and dice.chance(0.05 + 0.04 * count):
        return text[: dice.randint(1, count - 1)].ljust(count, "0")
    return text[0] * 2 + text[2:] if count > 1 and dice.chance(0.04) else text


def number(dice: Dice) -> str:
    kind = dice.among(
        {"whole": 54, "decimal": 25, "grouped": 7, "half": 5, "slash": 3.3, "time": 2.5}
        | {"leading": 1.5, "dashed": 0.8, "date": 1.2}
    )

    def some(*counts: int) -> str:
        return digits(dice, dice.choice(counts))

    if kind == "half":
        return some(0, 1, 1, 1, 1, 1, 1, 2) + "½"
    if kind == "slash":
        return some(1, 1, 1, 2, 2, 2, 3) + "/" + some(1, 1, 2, 2, 2, 2, 3)
    if kind == "time":
        return some(1, 2, 2) + ":" + some(2) + dice.choice(["", "", "", "", "", "." + some(2)])
    if kind == "date":
        return dice.choice("////-.").join([some(1, 2), some(1, 2), some(2, 2, 4)])
    if kind == "dashed":
        return some(1, 2, 3) + "-" + some(1, 2, 3)
    if kind == "decimal":
        text = some(1, 1, 2, 2, 2, 3) + dice.choice("...,,") + some(1, 1, 1, 2, 2, 3)
    elif kind == "grouped":
        text = some(1, 1, 2, 2, 3) + dice.choice(".,") + dice.choice([some(3), some(1) + "00"])
        text += dice.choice(".,") + some(2, 3) if dice.chance(0.1) else ""
    else:
        text = "." + some(1, 2, 2) if kind == "leading" else digits(dice, dice.among(_LENGTHS))
    return dice.among({"": 92, "-": 5.5, "+": 2.5}) + text


def closing(dice: Dice) -> str:
    """The flourish that ends a number."""
    return dice.among({".": 10, ".-": 3, "-": 3, ",": 1.5, "=": 1.5, ".=": 0.7, ",-": 0.7})


def word(dice: Dice) -> str:
    """Never a lone letter that is shaped like a digit: nobody could tell those apart."""
    if dice.chance(0.35):
        return dice.choice(_UNLIKE_DIGITS) + dice.among({"": 6, "+": 1.5, "-": 1})
    if dice.chance(0.08):
        return dice.choice("#$%&*?@")
    letters = dice.choices(_LETTERS, k=dice.choice([1, 1, 2, 2, 3, 3, 4, 5]))
    letters.insert(dice.randint(0, len(letters)), dice.choice("aemnrtdfhkw"))
    text = "".join(letters)
    return dice.choice([text, text.title(), text.title(), text.upper()])


def with_unit(dice: Dice) -> str:
    text = digits(dice, dice.choice([1, 2, 2, 3]))
    if dice.chance(0.25):
        return dice.choice([*"$£€#<>", *_UNLIKE_DIGITS[:15]]) + text
    return text + dice.choice([*_UNITS, *_UNLIKE_DIGITS[:6]])
