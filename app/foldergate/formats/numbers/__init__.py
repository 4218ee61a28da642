"""Shows a number or a date as a spreadsheet's format code says. Cells and charts both need this."""
