"""Locating on a copy of a known form. The *reference* is the form's picture, blank or filled in.

1. `chart` reduces the reference to its print, which `landmarks` and `anchors` pick points from.
2. `aligning` finds the `mapping` from the reference to a copy, and `moves` tells another printing.
3. `printing` learns what is printed in and around each field's box: its `frames`, and `pieces`.
4. `entries` takes frames and `labels` off the copy. What is left and `belonging` to the box is
   what was `written` there.

`turning` sets a reference upright. `cells` lists the boxes that are printed on a picture, for a
user to choose from.

The words, beside those of `page`:

chart     The darkness of the reference's paper at a low resolution, without the fields' writing.
landmark  A point with a description that holds at any turn and scale. They give a first fit.
anchor    A small patch of the chart, which is looked for where the fit expects it.
unit      A box's shorter side, which is about the height of the line that is written in it.
window    A field's box with some room around it, level, and scaled to a standard unit.
entry     What was written in one field of a copy.
"""
