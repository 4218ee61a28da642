"""DuckDB, with no access to the disk. All that it reads and writes are open files and buffers that it is given."""

import io
import os
import resource
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from typing import IO, Any, NamedTuple

import duckdb
from fsspec import AbstractFileSystem

_PYTHON_BYTES = 56 * 2**20  # what a helper needs beside DuckDB's own count
_SETTINGS: dict[str, Any] = {
    "threads": 1,
    "async_threads": 0,
    "temp_directory": "",
    "secret_directory": "none",  # SQL can read a setting, and by default this one holds a path of the host
    "allow_persistent_secrets": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,
}


class Region(NamedTuple):
    """A part of an open file."""

    handle: int
    start: int
    size: int

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_RegionReader(self))


class _RegionReader(io.RawIOBase):
    """It keeps a position of its own, as the handle's is shared with the server and with other helpers."""

    def __init__(self, region: Region) -> None:
        self._region, self._position = region, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._region.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        handle, start, size = self._region
        count = os.preadv(handle, [memoryview(buffer)[: max(0, size - self._position)]], start + self._position)
        self._position += count
        return count


class _Output(io.BytesIO):
    def close(self) -> None:
        """DuckDB closes what it has written, which would discard it."""


class _GivenFiles(AbstractFileSystem):  # type: ignore[misc]
    protocol = "given"
    cachable = False

    def __init__(self) -> None:
        super().__init__()
        self.inputs: dict[str, Region | bytes] = {}
        self.output: _Output | None = None

    def _open(self, path: str, mode: str = "rb", **_: Any) -> IO[bytes]:
        if mode != "rb":
            if self.output is None:
                raise PermissionError
            return self.output
        content = self.inputs[path]
        return content.open() if isinstance(content, Region) else io.BytesIO(content)

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        if (content := self.inputs.get(name := self._strip_protocol(path))) is None:
            raise FileNotFoundError(path)
        return {"name": name, "type": "file", "size": content.size if isinstance(content, Region) else len(content)}

    def modified(self, path: str) -> datetime:
        return datetime(2000, 1, 1)


class Engine:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        self._files = _GivenFiles()
        self._count = 0
        connection.register_filesystem(self._files)
        self.rows("SET disabled_filesystems = 'LocalFileSystem'; SET TimeZone = 'UTC'")

    def give(self, content: Region | bytes) -> str:
        """The SQL for its path."""
        self._count += 1
        self._files.inputs[str(self._count)] = content
        return f"'given://{self._count}'"

    def forget(self, *paths: str) -> None:
        for path in paths:
            self._files.inputs.pop(path.strip("'").removeprefix("given://"), None)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql).fetchall()

    def stream(self, sql: str) -> Iterator[tuple[Any, ...]]:
        self.connection.execute(sql)
        while rows := self.connection.fetchmany(10_000):
            yield from rows

    def as_parquet(self, sql: str, width: int) -> bytes:
        self._files.output = output = _Output()
        # A group of rows is held in memory, both to write it and to read it.
        group = min(122_880, max(2048, 1_000_000 // width))
        options = (
            f"ROW_GROUP_SIZE {group}, DICTIONARY_SIZE_LIMIT {group // 16}, COMPRESSION lz4, WRITE_BLOOM_FILTER false"
        )
        try:
            self.rows(f"COPY ({sql}) TO 'given://output' (FORMAT parquet, USE_TMP_FILE false, {options})")
        finally:
            self._files.output = None
        return output.getvalue()

    def lock(self) -> None:
        """From here on, SQL can read only what has been given, and can change no setting."""
        paths = ", ".join(f"'given://{name}'" for name in self._files.inputs)
        self.rows(f"SET allowed_paths = [{paths}]; SET enable_external_access = false; SET lock_configuration = true")


@contextmanager
def started() -> Iterator[Engine]:
    """Raises MemoryError where DuckDB runs out, so that the pool tries again with more."""
    limit, _ = resource.getrlimit(resource.RLIMIT_DATA)
    memory = {} if limit == resource.RLIM_INFINITY else {"memory_limit": f"{max(limit - _PYTHON_BYTES, 2**24)}B"}
    try:
        with closing(duckdb.connect(config=_SETTINGS | memory)) as connection:
            yield Engine(connection)
    except duckdb.Error as error:
        if is_out_of_memory(error):
            raise MemoryError from None
        raise


def is_out_of_memory(error: duckdb.Error) -> bool:
    return isinstance(error, duckdb.OutOfMemoryException) or "bad_alloc" in str(error) or "MemoryError" in str(error)
