"""Files to cells, and cells to genes by samples."""
