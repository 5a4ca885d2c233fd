"""Users' documents: pictures, PDFs and tables, decoded. The manual names `data.pictures`."""
