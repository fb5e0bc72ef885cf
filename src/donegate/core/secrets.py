"""Which values of the environment are secret, and masking them in a text or a stream."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import TypeVar

import msgspec

_T = TypeVar("_T", bound=msgspec.Struct)
_SECRET_NAME = re.compile(r"(KEY|TOKEN|PASSWORD|PASSWD|PASSPHRASE|WEBHOOK(_URL)?|_(PASS|PAT|AUTH))$|SECRET", re.I)
_PUBLIC_NAME = re.compile(r"(PUBLIC|PUBLISHABLE)_KEY$", re.I)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_SHORTEST = 8
# Honest text holds these too: a word such as "postgres", the path of a key file, the frame of a PEM block.
_ORDINARY = re.compile(r"[A-Za-z][a-z]{0,14}|~?(/[\w.-]+)+|-----[A-Z ]+-----")


class Secrets:
    """The values of the variables whose names look secret, and the passwords in URLs."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        names = {form: name for name, value in environment.items() for form in _forms(name, value)}
        self._names = {form: names[form] for form in sorted(names, key=len, reverse=True)}

    def __bool__(self) -> bool:
        return bool(self._names)

    def found_in(self, text: str) -> dict[str, str]:
        """Each value that the text holds, with its variable's name."""
        return {value: name for value, name in self._names.items() if value in text}

    def mask(self, text: str) -> str:
        for value, name in self._names.items():
            text = text.replace(value, f"[{name}]")
        return text

    def mask_fields(self, record: _T) -> _T:
        """The record, with every text in it masked."""
        fields = msgspec.to_builtins(record) if self else None
        if not self.found_in(json.dumps(fields)):
            return record
        return msgspec.convert(self._mask_within(fields), type(record))

    def _mask_within(self, value: object) -> object:
        if isinstance(value, dict):
            return {name: self._mask_within(inner) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self._mask_within(inner) for inner in value]
        return self.mask(value) if isinstance(value, str) else value

    def mask_stream(self, data: bytes) -> tuple[bytes, bytes]:
        """The masked data, and an end that may be the start of a value: put that before the next chunk."""
        if not self._names:
            return data, b""
        pairs = [(value.encode(errors="surrogateescape"), name) for value, name in self._names.items()]
        for value, name in pairs:
            data = data.replace(value, f"[{name}]".encode(errors="replace"))
        for start in range(max(len(data) - len(pairs[0][0]), data.rfind(b"\n") + 1), len(data)):
            if any(value.startswith(data[start:]) for value, _ in pairs):
                return data[:start], data[start:]
        return data, b""


def _forms(name: str, value: str) -> Iterator[str]:
    """Output arrives line by line, and often inside JSON."""
    is_secret = _SECRET_NAME.search(name) and not _PUBLIC_NAME.search(name)
    parts = value.splitlines() if is_secret else _URL_PASSWORD.findall(value)
    for part in map(str.strip, parts):
        if len(part) >= _SHORTEST and not _ORDINARY.fullmatch(part):
            yield from (part, json.dumps(part)[1:-1], json.dumps(part, ensure_ascii=False)[1:-1])
