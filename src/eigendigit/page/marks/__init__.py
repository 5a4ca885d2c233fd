"""The connected pieces of ink on a sheet, and how they group into lines of writing."""
