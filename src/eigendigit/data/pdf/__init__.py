"""The pages of a PDF as pictures: PDFium draws them, at a scan's own resolution, if it is whole."""
