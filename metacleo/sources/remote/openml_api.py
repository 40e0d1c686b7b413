"""OpenML's REST API. The openml package gives the settings; its own calls have no time limit."""

from dataclasses import dataclass
from hashlib import md5
from io import BytesIO
from urllib.parse import urlsplit
from xml.etree import ElementTree

import requests
from requests.adapters import HTTPAdapter, Retry

from metacleo.errors import MetaCLEOError
from metacleo.sources.limits import check_bytes

_SILENT_SECONDS = 30
_NAMESPACES = {"": "http://openml.org/openml"}


@dataclass(frozen=True)
class Description:
    root: ElementTree.Element

    def all(self, name: str) -> list[str]:
        return [(one.text or "").strip() for one in self.root.iterfind(f".//{name}", _NAMESPACES)]

    def one(self, name: str) -> str:
        if not (found := self.all(name)):
            raise not_delivered(f"its answer has no {name}.")
        return found[0]


def not_delivered(cause: object) -> MetaCLEOError:
    return MetaCLEOError(f"OpenML did not deliver it: {' '.join(str(cause).split())[:300]}")


@dataclass(frozen=True, repr=False)
class Server:
    api: str
    key: str | None
    attempts: int

    def describe(self, path: str) -> Description:
        try:
            return Description(ElementTree.fromstring(self.fetch(f"{self.api}/{path}")))
        except ElementTree.ParseError:
            raise not_delivered("its answer is not the XML that was asked for.") from None

    def fetch(self, url: str, checksum: str | None = None) -> bytes:
        try:
            status, content = self._get(url)
        except requests.Timeout:
            raise not_delivered(f"{url} was silent for {_SILENT_SECONDS} s.") from None
        except requests.RequestException as error:
            raise not_delivered(error) from None
        if status != requests.codes.ok:
            raise not_delivered(_complaint(content) or f"{url} answers with status {status}.")
        if checksum and md5(content, usedforsecurity=False).hexdigest() != checksum:
            raise not_delivered(f"Checksum of {url} is not the one in its description.")
        return content

    def _get(self, url: str) -> tuple[int, bytes]:
        """The key goes only to OpenML's own hosts, and not to wherever a description points."""
        domain = str(urlsplit(self.api).hostname).removeprefix("www.").removeprefix("api.")
        is_own = f".{urlsplit(url).hostname}".endswith(f".{domain}") and not url.endswith(".pq")
        key = {"api_key": self.key} if self.key and is_own else {}
        retries = Retry(min(2, self.attempts - 1), read=False, backoff_factor=1)
        with requests.Session() as session, BytesIO() as content:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retries))
            answer = session.get(url, params=key, timeout=_SILENT_SECONDS, stream=True)
            for chunk in answer.iter_content(2**20):
                content.write(chunk)
                check_bytes(content.tell())
            return answer.status_code, content.getvalue()


def _complaint(content: bytes) -> str:
    try:
        return " ".join(Description(ElementTree.fromstring(content)).all("message"))
    except ElementTree.ParseError:
        return ""
