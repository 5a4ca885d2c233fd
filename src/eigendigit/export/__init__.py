"""Fields as rows, a workbook, a table in the terminal, or an overlay."""
