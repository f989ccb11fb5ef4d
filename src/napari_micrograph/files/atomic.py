"""Files and folders that appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from napari_micrograph.core import InputError


@contextmanager
def written_whole(path: str | Path, *, overwrite: bool) -> Iterator[Path]:
    """A hidden path to write a file or folder to. It is moved to `path` if nothing goes wrong."""
    path = Path(path)
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists already. Choose another name, or allow overwriting.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory("", ".unfinished-", path.parent, ignore_cleanup_errors=True) as scratch:
        yield Path(scratch, path.name)
        _move(Path(scratch, path.name), path)


def _move(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():  # a folder cannot be renamed over
        target.rename(source.with_name(f".old-{source.name}"))
    source.replace(target)
