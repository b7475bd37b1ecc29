"""The one reader and writer of model files: JSON that states its kind and its format version."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from .errors import WanderError

MAX_MEGABYTES = 100
Document = dict[str, Any]
Model = TypeVar("Model")


class ModelFormat(NamedTuple):
    """Raise `version` whenever the content changes its meaning, and keep decoding every earlier version."""

    kind: str  # Stored in the file and shown in messages, such as "activity models".
    version: int
    made_by: str  # The title of the tool that writes it.

    def text(self, content: Document) -> str:
        """A file's text. The content holds plain Python values, and no NaN."""
        document = {"format": "wander", "kind": self.kind, "version": self.version, **content}
        text = json.dumps(document, allow_nan=False, separators=(",", ":")) + "\n"
        if len(text) > MAX_MEGABYTES * 1e6:
            raise WanderError(
                f"These {self.kind} would take {len(text) / 1e6:,.0f} MB, and a model file holds at most "
                f"{MAX_MEGABYTES} MB. Learn from fewer people at a time."
            )
        return text

    def read(self, path: str | Path, decode: Callable[[Document], Model]) -> Model:
        """`decode` gets the whole document, with its `version`. What it trips over is reported as damage."""
        remedy = f"Choose a file written by '{self.made_by}'."
        try:
            if (megabytes := Path(path).stat().st_size / 1e6) > MAX_MEGABYTES:
                raise WanderError(
                    f"{path} has {megabytes:,.0f} MB, and a model file holds at most {MAX_MEGABYTES} MB. {remedy}"
                )
            document = json.loads(Path(path).read_bytes(), parse_constant=_refuse_constant)
        except OSError as error:
            raise WanderError(f"Could not read {path}: {error.strerror}.") from None
        except (ValueError, RecursionError) as error:
            raise WanderError(f"{path} is damaged or is not a model file: no valid JSON ({error}). {remedy}") from None
        if not isinstance(document, dict) or document.get("format") != "wander":
            raise WanderError(f"{path} is not a Wander model file. {remedy}")
        try:
            if document["kind"] != self.kind:
                raise WanderError(f"{path} holds {document['kind']!s:.60}, not {self.kind}. {remedy}")
            require(type(version := document["version"]) is int and version >= 1, "its version is no whole number")
            if version > self.version:
                raise WanderError(
                    f"{path} was written by a newer Wander: its format is version {version}, and this release reads "
                    f"up to version {self.version}. Update the plugin."
                )
            return decode(document)
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise WanderError(f"{path} is damaged: {cause:.200}. Make it again with '{self.made_by}'.") from None


def require(condition: object, otherwise: str) -> None:
    """For decoders: the file is damaged unless this holds."""
    if not condition:
        raise ValueError(otherwise)


def write_whole(path: str | Path, text: str) -> None:
    """Either the whole text arrives, or what was there before stays. Raises OSError."""
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".wander-") as folder:
        draft = Path(folder, target.name)
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


def _refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is not a number")
