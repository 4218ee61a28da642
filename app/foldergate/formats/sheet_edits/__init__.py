"""Changes cells of an XLSX or XLSM file and leaves the rest of it as it is, and makes new workbooks."""
