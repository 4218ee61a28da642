"""The only code that touches served files."""
