"""The settings of the history that keeps overwritten and deleted files."""

from pydantic import ByteSize, PositiveFloat

from foldergate.config.values import MIB, Section, Size


class HistorySettings(Section):
    retention_days: PositiveFloat = 30
    # Both count compressed bytes. They refuse a change, but not a restore; nothing is dropped early to make room.
    max_bytes_per_user: Size = ByteSize(1024 * MIB)
    max_bytes: Size = ByteSize(8192 * MIB)
