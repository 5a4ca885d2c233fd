"""Why a person should check a field. Programs compare the codes, and people read the sentences."""

from enum import StrEnum


class Doubt(StrEnum):
    """A code, such as "cut", with its `sentence`."""

    sentence: str

    def __new__(cls, code: str, sentence: str = "") -> "Doubt":
        doubt = str.__new__(cls, code)
        doubt._value_, doubt.sentence = code, sentence
        return doubt

    # From locating
    CUT = "cut", "the ink is cut by the picture's edge"
    STRUCK = "struck", "a line runs through it"
    GAP = "gap", "a gap may or may not split the number"
    WALL = "wall", "a stroke may be a wall or a 1"
    SLASH = "slash", "a slanted stroke may be a 1, or strike the cell out"
    SHARED = "shared", "the ink runs into another line or cell"
    MORE = "more", "there is more than one number here"
    ASIDE = "aside", "it seems to lie beside the sheet"
    NO_TABLE = "no-table", "no table was found"
    UNREAD = "unread", "the writing here lies outside the table, and was not read"
    TURNED = "turned", "the page may be turned"
    FAINT = "faint", "a faint mark beside it may be a digit"
    TINY = "tiny", "the writing is too small to read"
    CROWDED = "crowded", "the picture is too noisy to find numbers in"
    SLIGHT = "slight", "it is very faint, or much smaller than the other writing"
    PALE = "pale", "it is very faint, and may be rubbed out or show through from the back"
    HARDWARE = "hardware", "it may be a punched hole or a staple"

    # From recognising
    NO_NUMBER = "no-number", "not a number"
    STRANGE = "strange", "some of the ink is not a digit"
    DIGIT = "digit", "a digit is unclear"
    MARK = "mark", "a point, comma or sign is in doubt"
    UNUSUAL = "unusual", "a mark is in an unusual place"
    CLOSING_DASH = "closing-dash", "the dash after it may be a minus sign"

    # From checking. A rule or a sum words its own objection, with its figures.
    RULE = "rule", "it breaks the rule"
    STEERED = "steered", "another reading is likelier, but breaks the rule"
    SUM = "sum", "its sum does not add up"
    OVERRULED = "overruled", "another reading is likelier, but fits the rest of the page less well"
    AMONG_WORDS = "among-words", "it stands among words, so it may be a letter"
    ODD = "odd", "it is unlike the rest of its column"

    # From forms
    NO_MATCH = "no-match", "the page does not match the form"
    OUTSIDE = "outside", "the field lies outside the photo"
    ADRIFT = "adrift", "the print around the field does not match the form"
    CORRECTED = "corrected", "something here is struck out or corrected"
    FILLER = "filler", "the dash before it may be a minus sign"
    CELL = "cell", "more of its boxes have ink than figures were read"
    FILLED = "filled", "it holds only crosses or dashes"
    PRINTED = "printed", "the form's picture has the same, so it may be print"
    HIDDEN_POINT = "hidden-point", "the line that it stands on may hide a decimal point"
    REQUIRED = "required", "it is required, but blank"
    DUPLICATE = "duplicate", "another copy has the same ID"

    # From reviewing
    ADDED = "added", "added by hand"
    BY_HAND = "by-hand", "to be typed in from the page"
    NEW_FIELD = "new-field", "this copy was read before the form had this field"
    OVERLAP = "overlap", "overlaps a checked field"
