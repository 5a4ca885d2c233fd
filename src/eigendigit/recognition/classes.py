"""What a run of pieces can be."""

SYMBOLS = "0123456789-.,"
DASH, POINT, COMMA = 10, 11, 12
NOISE = 13  # a speck, a shred of a rule, or the link between two digits
NOTHING = 14  # part of a digit, parts of several, a letter or a scribble
CLASSES = 15
