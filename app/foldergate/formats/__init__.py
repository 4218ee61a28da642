"""One module a format. These run only in helper processes."""
