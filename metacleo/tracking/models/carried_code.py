"""The runtime that a model carries: the modules that predict, as a package of another name."""

import re
from functools import cache
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

_PACKAGE = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(r"^( *from )metacleo\.([\w.]+)", re.MULTILINE)


@cache
def carried_code() -> tuple[str, dict[str, bytes]]:
    """The name of the pyfunc loader, and the files of a model's `code` folder."""
    sources, loader = _with_imports("tracking.pyfunc"), _source("tracking.loader")
    digest = sha256(repr((sorted(sources.items()), loader)).encode()).hexdigest()[:12]
    package = f"metacleo_runtime_{digest}"
    paths = {
        f"{package}/{name.replace('.', '/')}.py": _OWN_IMPORT.sub(rf"\1{package}.\2", text)
        for name, text in sources.items()
    }
    folders = {folder.as_posix() for path in paths for folder in Path(path).parents[:-1]}
    # As one file, since a server takes a request for each.
    with ZipFile(stream := BytesIO(), "w") as archive:
        for path, text in sorted((paths | {f"{f}/__init__.py": "" for f in folders}).items()):
            archive.writestr(ZipInfo(path), text, ZIP_DEFLATED)
    return f"metacleo_loader_{digest}", {
        f"metacleo_loader_{digest}.py": loader.encode(),
        f"{package}.zip": stream.getvalue(),
        f"{package}.sha256": sha256(stream.getvalue()).hexdigest().encode(),
    }


def _with_imports(module: str) -> dict[str, str]:
    sources, wanted = {}, [module]
    while wanted:
        if (name := wanted.pop()) not in sources:
            sources[name] = _source(name)
            wanted += [imported for _, imported in _OWN_IMPORT.findall(sources[name])]
    return sources


def _source(module: str) -> str:
    return (_PACKAGE / f"{module.replace('.', '/')}.py").read_text(encoding="utf-8")
