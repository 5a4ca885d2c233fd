"""The filled cells of a spreadsheet's visible sheets, at a cost that follows their number.

Calamine reads all three formats, but fills the whole rectangle around a sheet's cells, and drops
the leading zeros that a number format shows. Each module here avoids both for its format.
"""
