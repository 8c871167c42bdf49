"""A study's progress on disk: a NumPy ``.npz`` archive of plain arrays, without pickles."""

import io
import os
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..._checks import Floats
from ..._files import write_whole
from ._tally import Tally

FORMAT_VERSION = 1
_SECONDS_BETWEEN_SAVES = 1.0


@dataclass
class Progress:
    fingerprint: str
    seed: int
    first_means: Floats  # what the first task gave: the only way to recognise a user's code
    tasks_done: int
    tally: Tally
    raw: Floats | None


class Checkpoint:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._next_save = 0.0

    def load(self) -> Progress | None:
        if not self.path.exists() or (self.path.is_file() and self.path.stat().st_size == 0):
            return None
        try:
            with self.path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                version = int(stored["effortkit_checkpoint_version"])
                if version <= FORMAT_VERSION:
                    return Progress(
                        str(stored["fingerprint"]),
                        int(stored["seed"]),
                        stored["first_means"],
                        int(stored["tasks_done"]),
                        Tally(*(stored[name] for name in Tally._fields)),
                        stored.get("raw"),
                    )
        except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile):
            raise self.refusal("is damaged, or is not a checkpoint") from None
        raise self.refusal(f"has format {version}, from a later effortkit")

    def refusal(self, why: str) -> ValueError:
        return ValueError(f"{self.path} {why}. It was left as it is: name another checkpoint file")

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._next_save

    def save(self, progress: Progress, n_done: int) -> None:
        started, content = time.monotonic(), io.BytesIO()
        arrays = progress.tally._asdict()
        if progress.raw is not None:
            arrays["raw"] = progress.raw[..., :n_done]
        np.savez(
            content,
            effortkit_checkpoint_version=FORMAT_VERSION,
            fingerprint=progress.fingerprint,
            seed=progress.seed,
            first_means=progress.first_means,
            tasks_done=progress.tasks_done,
            **arrays,
        )
        write_whole(self.path, content.getvalue())
        now = time.monotonic()
        self._next_save = now + max(_SECONDS_BETWEEN_SAVES, 20 * (now - started))
