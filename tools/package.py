"""Builds the installable zip."""

from __future__ import annotations

import configparser
import importlib.metadata
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FILES = ("__init__.py", "metadata.txt", "LICENSE", "README.md", "CHANGELOG.md")
FOLDERS = ("wander_plugin", "processing_provider", "icons", "docs")


def build(folder: Path) -> Path:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"wander-{metadata['general']['version']}.zip"
    own = [*(ROOT / name for name in FILES), *(path for name in FOLDERS for path in sorted((ROOT / name).rglob("*")))]
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in own:
            if path.is_file() and "__pycache__" not in path.parts:
                archive.write(path, Path("wander", path.relative_to(ROOT)))
        # No QGIS installer has haversine, so it comes along with its licence.
        for file in importlib.metadata.files("haversine") or []:
            if file.suffix == ".py" or file.name.startswith("LICENSE"):
                archive.write(str(file.locate()), f"wander/bundled/haversine/{file.name}")
    return target


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))
