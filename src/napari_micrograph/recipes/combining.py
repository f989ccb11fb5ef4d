"""Joining the images' tables, without holding them in memory."""

import csv
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from napari_micrograph.core import current_job


def combine_tables(parts: Sequence[Path], target: Path) -> None:
    """Write the rows of all `parts`. A column that one of them lacks stays empty there."""
    headers = [header_of(part) for part in parts]
    columns = list(dict.fromkeys(c for h in [max(headers, key=len), *headers] for c in h))
    with target.open("w", encoding="utf-8-sig", newline="") as combined:
        writer = csv.DictWriter(combined, columns, lineterminator=_line_end(parts[0]))
        writer.writeheader()
        for part, header in zip(parts, headers, strict=True):
            current_job().check()
            with _opened(part) as rows:
                if header == columns:
                    rows.readline()
                    shutil.copyfileobj(rows, combined)
                else:
                    writer.writerows(csv.DictReader(rows))


def header_of(path: Path) -> list[str]:
    with _opened(path) as file:
        return next(csv.reader(file))


def _line_end(path: Path) -> str:
    with _opened(path) as file:
        return "\r\n" if file.readline().endswith("\r\n") else "\n"


def _opened(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", newline="")
