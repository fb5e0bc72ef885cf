"""The end of a stream of lines, in bounded memory."""


class Tail:
    def __init__(self, limit: int) -> None:
        """`limit` is in bytes."""
        self._limit = limit
        self._data = bytearray()

    def add(self, line: str) -> None:
        self._data += line[-self._limit :].encode(errors="replace") + b"\n"
        if len(self._data) > 2 * self._limit:
            del self._data[: -self._limit]

    def text(self) -> str:
        return self._data[-self._limit - 1 : -1].decode(errors="replace")
