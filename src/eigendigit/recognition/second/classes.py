"""What a run of pieces can be."""

from eigendigit.fields.alphabet import COMMA, DIGITS, MINUS, POINT

SYMBOLS = DIGITS + MINUS + POINT + COMMA
DASH = 10  # the first of the marks
NOISE = 13  # a speck, a shred of a rule, or the link between two digits
NOTHING = 14  # part of a digit, parts of several, a letter or a scribble
CLASSES = 15
