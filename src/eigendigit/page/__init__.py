"""Locating: from a picture to the places where its fields are. Nothing here recognises a digit.

Each stage imports only from those before it.

1. `paper` takes light, colour and grain away, which leaves a *sheet* of darkness.
2. `marks` finds the pieces of ink on a sheet, and groups them into lines of writing.
3. `ruling` traces printed and drawn lines, tells them from strokes, and erases them.
4. `writing` runs those three at a scale that suits the digits. It has `mending` join the pieces of
   broken hairlines, and `fillers` rub out the lines that lead up to numbers.
5. `layouts` turns the writing into places: one number, lines of numbers, or the cells of tables.

`stages` draws what each of them made of a picture.

The words:

picture   The image as given. Boxes that leave this package are in its pixels.
survey    What a thumbnail tells about the picture: polarity, pen width and desk.
desk      Whatever lies around the paper.
panel     A dark area with light writing on it, such as a table's row of totals.
shade     A grey level, out of 255. The shade of ink is how much darker it is than its paper.
grain     The darkness that bare paper shows, from its texture and the camera's noise.
sheet     The darkness of each pixel, scaled and turned, with the map back to the picture.
pen       The width of a stroke.
mark      A connected piece of ink.
glyph     A mark, or the marks of one broken digit.
level     Running across the sheet. *Upright* is running down it.
ruling    Lines that are not writing: rules, underlines, and the *walls* of boxes and cells.
comb      A row of one-digit boxes. Its *pitch* is the distance from one wall to the next.
writing   The marks that are left without the ruling, and the ruling that was removed.
leftover  Writing that is too small or too pale to be in the lines of the rest.
place     One field, not yet read: a box, a grey crop and the cleaned ink.

Thresholds are constants at the top of the module that uses them, grouped by the case that they
guard. Pixels are the sheet's, unless a module says otherwise. To switch a clause off, give its
constant a value that nothing passes, such as 0 or `np.inf`. Edit the file to do so, since Numba
compiles constants into its kernels.
"""
