"""Copies files to and from any store that fsspec knows, with checksums and in bounded memory."""

import errno
import hashlib
import os
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

import fsspec

from custody._http import log, pauses

T = TypeVar("T")
R = TypeVar("R")

# Raises to end a transfer.
Guard = Callable[[], None]

TRANSFERS = 8
_CHUNK = 1 << 20
_BLOCK = 16 << 20
_MOST_BLOCKS = 9000  # S3 takes 10,000 parts of one object.
_DISK = "file://"
_LASTING_ERRORS = {errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.ENAMETOOLONG, errno.EINVAL}


@dataclass(frozen=True)
class Digest:
    size: int
    checksum: str


def digest(file: Path, guard: Guard) -> Digest:
    with file.open("rb") as source:
        return _copy(source, None, guard)


def in_parallel(transfer: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """After a failure no further transfer starts, and those under way end before it is raised."""
    pool = ThreadPoolExecutor(TRANSFERS, thread_name_prefix="custody-transfer")
    try:
        futures = [pool.submit(transfer, item) for item in items]
        for future in as_completed(futures):
            future.result()
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)


class Storage:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = dict(options)
        self._roots_seen: set[Path] = set()

    def resolve(self, location: str) -> tuple[Any, str]:
        """Gives the file system and the path in it.

        A location is not a URL, so only its scheme and authority go to fsspec's parser, which would cut a name at "?".
        """
        scheme, _, rest = location.partition("://")
        authority, _, path = rest.partition("/")
        file_system, top = fsspec.url_to_fs(f"{scheme}://{authority}/", **self._options)
        resolved = f"{top.rstrip('/')}/{path}"
        if not file_system._strip_protocol(resolved).endswith(path):
            raise ValueError(f"{type(file_system).__name__} would take {location} for another file. Rename it.")
        return file_system, resolved

    def upload(self, file: Path, location: str, guard: Guard) -> Digest:
        """The file is durable on return. An outage of the store is waited out until `guard` raises."""
        on_disk = Path(location.removeprefix(_DISK)) if location.startswith(_DISK) else None
        block = max(_BLOCK, file.stat().st_size // _MOST_BLOCKS)

        def attempt() -> Digest:
            # Every other store makes a file's parents itself, and has made the file durable when it is closed.
            if on_disk:
                self._require_mounted(on_disk)
                _create_durably(on_disk.parent)
            with file.open("rb") as source, self._open(location, "wb", block) as target:
                stored = _copy(source, target, guard)
            if on_disk:
                _sync(on_disk)
                _sync(on_disk.parent)
            return stored

        return _outlast(attempt, location, guard, float("inf"))

    def download(self, location: str, file: Path, patience: float) -> Digest:
        def attempt() -> Digest:
            if location.startswith(_DISK):
                self._require_mounted(Path(location.removeprefix(_DISK)))
            with self._open(location, "rb", _BLOCK) as source, file.open("wb") as target:
                return _copy(source, target, lambda: None)

        return _outlast(attempt, location, lambda: None, patience)

    def _open(self, location: str, mode: str, block: int) -> Any:
        file_system, path = self.resolve(location)
        return file_system.open(path, mode, block)

    def _require_mounted(self, file: Path) -> None:
        """What is written while a root's mount is away lands on the disk beneath, and is hidden when it is back."""
        for above in file.parents:
            # Read before the look, during which another thread may be the first to find the root.
            seen = above in self._roots_seen
            if (above / "_custody").is_dir():
                self._roots_seen.add(above)
                return
            if seen:
                raise ConnectionError(f"{above} is not mounted.")


def _copy(source: IO[bytes], target: IO[bytes] | None, guard: Guard) -> Digest:
    sha256, size = hashlib.sha256(), 0
    while chunk := source.read(_CHUNK):
        guard()
        sha256.update(chunk)
        size += len(chunk)
        if target is not None:
            target.write(chunk)
    return Digest(size, f"sha256:{sha256.hexdigest()}")


def _outlast(attempt: Callable[[], Digest], location: str, guard: Guard, patience: float) -> Digest:
    deadline = time.monotonic() + patience
    backoff = pauses()
    while True:
        guard()
        try:
            return attempt()
        except Exception as error:
            guard()
            if _lasts(error) or time.monotonic() >= deadline:
                raise
            log.warning("Trying %s again after %s: %s", location, type(error).__name__, error)
        time.sleep(next(backoff))


def _lasts(error: Exception) -> bool:
    """Each store's library has errors of its own for an outage, so only the lasting ones can be listed."""
    about_the_path = (FileNotFoundError, FileExistsError, NotADirectoryError, IsADirectoryError, PermissionError)
    return isinstance(error, (*about_the_path, ImportError, TypeError, ValueError)) or (
        isinstance(error, OSError) and error.errno in _LASTING_ERRORS
    )


def _create_durably(directory: Path) -> None:
    """Whoever creates a directory syncs its parent before the ack, and a checkpoint needs every rank's ack."""
    if not directory.is_dir():
        _create_durably(directory.parent)
        directory.mkdir(exist_ok=True)
        _sync(directory.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
