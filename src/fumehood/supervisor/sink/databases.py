"""Empty databases, which let anyone in: a client sends its commands only once its greeting is answered."""

import re
import struct

from fumehood.model import limits
from fumehood.supervisor.sink.protocols import Channel, Handler, Raw

_REDIS_COMMAND = re.compile(rb"\*(\d{1,6})\r\n(?=\$)")
_REDIS_WORD = re.compile(rb"\$(\d{1,9})\r\n")
_REDIS_ANSWERS = {
    b"PING": b"+PONG\r\n",
    b"HELLO": b"%3\r\n+server\r\n+redis\r\n+version\r\n+7.2.4\r\n+proto\r\n:3\r\n",
    b"INFO": b"$30\r\nredis_version:7.2.4\r\nloading:0\r\n",
    b"SCAN HSCAN SSCAN ZSCAN": b"*2\r\n$1\r\n0\r\n*0\r\n",
    b"GET HGET LPOP RPOP": b"$-1\r\n",
    b"KEYS MGET HGETALL HKEYS LRANGE SMEMBERS ZRANGE XRANGE EXEC": b"*0\r\n",
    b"DEL EXISTS EXPIRE TTL INCR INCRBY HSET HDEL LPUSH RPUSH LLEN SADD SREM ZADD PUBLISH DBSIZE": b":1\r\n",
    # These wait for news. Any answer would set the client spinning.
    b"SUBSCRIBE PSUBSCRIBE BLPOP BRPOP BZPOPMIN XREAD XREADGROUP MONITOR": b"",
}
_REDIS_ANSWER = {word: answer for words, answer in _REDIS_ANSWERS.items() for word in words.split()}
_REDIS_3_ANSWER = {word: answer.replace(b"$-1", b"_") for word, answer in _REDIS_ANSWER.items()} | {
    b"HGETALL": b"%0\r\n"
}

_POSTGRES_TLS = struct.pack("!2I", 8, 80877103)
_POSTGRES_START = re.compile(rb"\0\0..\0\x03\0[\0-\x02]", re.DOTALL)
_POSTGRES_PARAMETER = re.compile(rb"\$(\d{1,3})")
_TEXT_TYPE = 25


def _message(kind: bytes, content: bytes = b"") -> bytes:
    return kind + (len(content) + 4).to_bytes(4) + content


_READY, _NO_COLUMNS, _NO_ROWS = _message(b"Z", b"I"), _message(b"T", bytes(2)), _message(b"C", b"SELECT 0\0")
_SETTINGS = (b"server_version\x0016.2", b"client_encoding\0UTF8", b"DateStyle\0ISO, MDY", b"integer_datetimes\0on")
_WELCOME = b"".join(
    (_message(b"R", bytes(4)), *(_message(b"S", one + b"\0") for one in _SETTINGS), _message(b"K", bytes(8)), _READY)
)
_POSTGRES_ANSWERS = {
    b"Q": _NO_COLUMNS + _NO_ROWS + _READY,
    b"P": _message(b"1"),
    b"B": _message(b"2"),
    b"C": _message(b"3"),
    b"D": _NO_COLUMNS,
    b"E": _NO_ROWS,
    b"S": _READY,
}


def database_for(data: bytes, channel: Channel) -> Handler | None:
    if _REDIS_COMMAND.match(data):
        return _Redis(channel)
    return _Postgres(channel) if data == _POSTGRES_TLS or _POSTGRES_START.match(data) else None


class _Database(Raw):
    def __init__(self, channel: Channel) -> None:
        super().__init__(channel)
        self._unread = bytearray()

    def feed(self, data: bytes) -> bytes:
        super().feed(data)
        self._unread += data
        out = bytearray()
        while self._unread and (answer := self._take()) is not None:
            out += answer
        if len(self._unread) > limits.BODY_BYTES:
            self._channel.successor = (Raw(self._channel), b"")
        return bytes(out)

    def _take(self) -> bytes | None:
        """Consume one message and answer it, or return None if it is not whole yet."""
        raise NotImplementedError


class _Redis(_Database):
    _answers = _REDIS_ANSWER

    def _take(self) -> bytes | None:
        if not (command := _REDIS_COMMAND.match(self._unread)):
            return None
        end, name = command.end(), b""
        for _ in range(int(command[1])):
            if not (word := _REDIS_WORD.match(self._unread, end)):
                return None
            if (end := word.end() + int(word[1]) + 2) > len(self._unread):
                return None
            name = name or bytes(self._unread[word.end() : end - 2].upper())
        del self._unread[:end]
        if name == b"HELLO":
            self._answers = _REDIS_3_ANSWER
        answer = self._answers.get(name, b"+OK\r\n")
        self._channel.finished |= not answer
        return answer


class _Postgres(_Database):
    _started = False
    _parameters = 0

    def _take(self) -> bytes | None:
        if self._unread == _POSTGRES_TLS:
            self._unread.clear()
            self._channel.successor = (None, b"")
            return b"S"
        start = int(self._started)  # The first message alone has no letter before its length.
        end = start + max(4, int.from_bytes(self._unread[start : start + 4]))
        if end > len(self._unread):
            return None
        kind, content = bytes(self._unread[:start]), bytes(self._unread[start + 4 : end])
        del self._unread[:end]
        self._started = True
        if kind == b"P":
            self._parameters = max(map(int, _POSTGRES_PARAMETER.findall(content)), default=0)
        if kind == b"D" and content.startswith(b"S"):
            return (
                _message(b"t", self._parameters.to_bytes(2) + _TEXT_TYPE.to_bytes(4) * self._parameters) + _NO_COLUMNS
            )
        return _POSTGRES_ANSWERS.get(kind, b"") if kind else _WELCOME
