"""A batch's output folder: what may be kept or replaced in it, and how results get there."""

import json
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import locket

from napari_micrograph.core import InputError
from napari_micrograph.recipes.receipts import (
    BatchReceipt,
    ImageReceipt,
    checksum,
    input_checksum,
)
from napari_micrograph.recipes.sources import Source

WORKSPACE = ".micrograph-unfinished"
_CURE = "Choose another output folder, or allow replacing earlier results (--overwrite)."


class ResultsFolder:
    """Everything is written in a hidden workspace first, which the next run clears after a kill."""

    def __init__(self, path: Path, key: str, overwrite: bool) -> None:
        self.path, self.key, self.overwrite = path, key, overwrite
        self.earlier = BatchReceipt()
        self.deaths: Counter[str] = Counter()  # how often a run was killed during each image
        self._workspace = path / WORKSPACE
        self._starts_afresh = False

    @contextmanager
    def locked(self) -> Iterator[None]:
        if self.path.is_file():
            raise InputError(f"{self.path} is a file. Choose a folder for the results.")
        self._workspace.mkdir(parents=True, exist_ok=True)
        lock = locket.lock_file(str(self._workspace / "lock"), timeout=0)
        try:
            lock.acquire()
        except locket.LockError:
            raise InputError(
                f"Another run is writing to {self.path}. Wait for it, or choose another folder."
            ) from None
        try:
            self.earlier = BatchReceipt.read(self.path) or BatchReceipt()
            with suppress(OSError, ValueError):
                self.deaths.update(json.loads((self._workspace / "started-v1.json").read_bytes()))
            yield
        finally:
            shutil.rmtree(self._workspace / "work", ignore_errors=True)
            lock.release()
            shutil.rmtree(self._workspace, ignore_errors=True)

    def check(
        self, sources: Sequence[Source], combined: Sequence[str], files: Iterable[Path]
    ) -> None:
        """Refuse to replace an input, or unasked the combined results of another batch."""
        inputs = {path.resolve() for path in (*files, *(source.path for source in sources))}
        inputs |= {path.parent for path in inputs}
        for name in [*combined, *(source.folder for source in sources)]:
            if (self.path / name).resolve() in inputs:
                raise InputError(
                    f"The results could replace an input in {self.path / name}. "
                    "Choose another output folder."
                )
        if self.overwrite:
            self._starts_afresh = self.earlier.finished and self.earlier.key == self.key
            if self._starts_afresh:  # if this run is stopped, the next one resumes it
                with self._fresh("receipt") as scratch:
                    self._replace_receipt(
                        self.earlier.model_copy(update={"finished": False}), scratch
                    )
            return
        for path in (self.path / name for name in combined):
            if path.exists() and not self.earlier.is_ours(path):
                raise InputError(f"{path} exists already, and is not as a run left it. {_CURE}")
        if any((self.path / name).exists() for name in self.earlier.files):
            if self.earlier.key != self.key:
                raise _other_settings(self.path)
            if set(self.earlier.folders) - {source.folder for source in sources}:
                raise InputError(f"{self.path} holds the results of other images. {_CURE}")

    def finished(self, source: Source) -> ImageReceipt | None:
        """The receipt of results that can be kept. Raises if others are in the way."""
        folder = self.path / source.folder
        if self._starts_afresh or not folder.exists():
            return None
        receipt = ImageReceipt.read(folder)
        try:
            if receipt is None:
                if folder.is_dir() and not any(folder.iterdir()):
                    return None
                raise InputError(f"{folder} exists already. {_CURE}")
            present = [folder / name for name in receipt.files if (folder / name).exists()]
            if receipt.key != self.key:
                raise _other_settings(folder)
            if receipt.source != input_checksum(source.path):
                raise InputError(
                    f"{folder} holds the results of another file, or {source.name} has changed "
                    f"since. {_CURE}"
                )
            for path in present:
                if not receipt.is_ours(path):
                    raise InputError(f"{path} has been edited since a run wrote it. {_CURE}")
        except InputError:
            if self.overwrite:
                return None
            raise
        is_whole = len(present) == len(receipt.files) and receipt.name == source.name
        return receipt if is_whole else None

    @contextmanager
    def writing_image(self, source: Source, receipt: ImageReceipt) -> Iterator[tuple[Path, Path]]:
        """A folder whose files become the image's results if nothing goes wrong, and a spare."""
        started, folder = self._workspace / "started-v1.json", self.path / source.folder
        started.write_text(json.dumps(self.deaths + Counter([source.folder])), "utf-8")
        try:
            with self._fresh("results") as results:
                yield results, results.with_name("scratch")
                receipt.files = {path.name: [checksum(path)] for path in results.iterdir()}
                written = receipt.write(results)
                if not folder.exists():
                    results.rename(folder)
                    return
                # In this order, a kill leaves files missing, but none under the wrong receipt.
                (ImageReceipt.read(folder) or ImageReceipt()).remove_files(folder)
                for path in [written, *(results / name for name in receipt.files)]:
                    path.replace(folder / path.name)
        finally:
            started.write_text(json.dumps(self.deaths), "utf-8")

    def remove_outdated(self, source: Source) -> None:
        """An image that has failed must not seem to have results of this run."""
        folder = self.path / source.folder
        if self.overwrite and (receipt := ImageReceipt.read(folder)):
            receipt.remove_files(folder)
            (folder / receipt.file_name).unlink()
            with suppress(OSError):  # it holds the user's files too
                folder.rmdir()

    @contextmanager
    def writing_combined(self, folders: list[str]) -> Iterator[Path]:
        """A folder whose files replace the earlier tables and report if nothing goes wrong."""
        with self._fresh("combined") as scratch:
            yield scratch
            files = {path.name: [checksum(path)] for path in scratch.iterdir()}
            receipt = BatchReceipt(key=self.key, files=files, folders=folders)
            # While the files change places, the old and the new ones are both ours.
            old = self.earlier.files
            both = {name: [*old.get(name, ()), *files.get(name, ())] for name in old | files}
            between = receipt.model_copy(update={"files": both, "finished": False})
            self._replace_receipt(between, scratch)
            BatchReceipt(files={n: old[n] for n in old if n not in files}).remove_files(self.path)
            for name in files:
                (scratch / name).replace(self.path / name)
            self._replace_receipt(receipt, scratch)

    def _replace_receipt(self, receipt: BatchReceipt, scratch: Path) -> None:
        receipt.write(scratch).replace(self.path / receipt.file_name)

    @contextmanager
    def _fresh(self, name: str) -> Iterator[Path]:
        work = self._workspace / "work"
        shutil.rmtree(work, ignore_errors=True)
        (work / name).mkdir(parents=True)
        yield work / name


def _other_settings(folder: Path) -> InputError:
    return InputError(
        f"{folder} holds results from another recipe, other options or another version. {_CURE}"
    )
