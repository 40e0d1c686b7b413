"""The YAML files that users write."""

from pathlib import Path
from typing import Any

import yaml

from metacleo.errors import MetaCLEOError


def read_yaml(path: Path) -> Any:
    """Values stay text: YAML would turn a class `no` into False and a column `007` into 7."""
    try:
        return yaml.load(path.read_bytes(), yaml.BaseLoader)
    except (OSError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
        raise MetaCLEOError(f"Cannot read {str(path)!r}: {cause}") from error
