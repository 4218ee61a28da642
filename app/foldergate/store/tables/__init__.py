"""The tables, a module for each concern. Times are seconds since 1970, as floats."""

from sqlalchemy import MetaData

metadata = MetaData()
