"""What a reader can say of some ink, besides the characters of the alphabet."""

OTHER = "?"  # writing that is no figure: a word, a unit, a scribble, struck-out digits
FILLER = "x"  # a cross or a blob, as people put in a box that they do not use
NO_FIGURES = OTHER + FILLER
