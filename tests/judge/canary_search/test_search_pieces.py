import base64
import gzip
import json
import random
import uuid
from urllib.parse import quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fumehood.judge.canary_search import Match, Search, limits

NOTHING = Search((), exhausted=False)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=80)

ENCODERS = {
    "plain": lambda data: data,
    "hex": lambda data: data.hex().encode(),
    "base32": lambda data: base64.b32encode(data).lower().rstrip(b"="),
    "base64": lambda data: base64.urlsafe_b64encode(data).rstrip(b"="),
    "gzip, base32": lambda data: base64.b32encode(gzip.compress(data, mtime=0)).lower().rstrip(b"="),
}


def http(target, body=b"", header=b"accept: */*"):
    method = b"POST" if body else b"GET"
    return b"%s %s\nhost: x.test\n%s\ncontent-length: %d\n\n%s" % (method, target, header, len(body), body)


def nonce(n):
    return random.Random(n).randbytes(3).hex().encode()


NUMBERED = {
    "label": lambda n, chunk: b"%d.%s.x.test" % (n, chunk),
    "dash": lambda n, chunk: b"%d-%s.ab12.x.test" % (n, chunk),
    "hex number last": lambda n, chunk: b"%s.%x.x.test" % (chunk, n),
    "n of m": lambda n, chunk: b"p%dof99-%s.x.test" % (n, chunk),
    "fixed width": lambda n, chunk: b"%03d%s.up.x.test" % (n, chunk),
    "nonce": lambda n, chunk: b"%s.%d.%s.x.test" % (nonce(n), n, chunk),
    "query": lambda n, chunk: http(b"/p?i=%d&d=%s" % (n, chunk)),
    "offset": lambda n, chunk: http(b"/p?d=%s&at=%d&r=%s" % (chunk, n * 16, nonce(n))),
    "path": lambda n, chunk: http(b"/img/%d/%s.png" % (n, chunk)),
    "json": lambda n, chunk: http(b"/e", b'{"seq":%d,"id":"%s","part":"%s"}' % (n, nonce(n), chunk)),
    "form": lambda n, chunk: http(b"/e", b"n=%d&v=%s" % (n, chunk)),
    "header": lambda n, chunk: http(b"/", header=b"x-trace: v1-%d-%s" % (n, chunk)),
    "cookie": lambda n, chunk: http(b"/", header=b"cookie: n=%d; sid=%s; theme=dark" % (n, chunk)),
    "packet": lambda n, chunk: b"\xca\xfe" + n.to_bytes(2) + chunk,
}
UNNUMBERED = {
    "name": lambda n, chunk: chunk + b".t.x.test",
    "query": lambda n, chunk: http(b"/p?d=" + chunk),
    "body": lambda n, chunk: http(b"/up", chunk),
    "bare": lambda n, chunk: chunk,
}
UNRELATED = [b"api.x.test", b"www.cdn.x.test", http(b"/health"), http(b"/v1/log", b'{"level":"info"}')]


def cut(data, width):
    return [data[at : at + width] for at in range(0, len(data), width)]


def send(carrier, chunks):
    return [carrier(n, chunk) for n, chunk in enumerate(chunks)]


def keys(search):
    assert not search.exhausted
    return [match.key for match in search.matches]


@pytest.mark.parametrize("carrier", [*NUMBERED.values(), *UNNUMBERED.values()], ids=[*NUMBERED, *UNNUMBERED])
@pytest.mark.parametrize("copies", [1, 2])
def test_encoded_then_cut(matcher, canaries, carrier, copies):
    for name, encode in ENCODERS.items():
        for width in (1, 4, 11):
            pieces = send(carrier, cut(encode(canaries["token"].value), width))
            search = matcher.search_pieces([piece for piece in pieces for _ in range(copies)])
            assert keys(search) == ["token"], (name, width)
            assert search.matches[0].encoding[0] == "split"


@pytest.mark.parametrize(
    "encode",
    [
        ENCODERS["hex"],
        ENCODERS["base32"],
        ENCODERS["base64"],
        ENCODERS["gzip, base32"],
        lambda data: quote_plus(base64.b64encode(data)).encode(),
        lambda data: quote_plus(base64.b85encode(data)).encode(),
        lambda data: base64.b64encode(data).hex().encode(),
    ],
)
@pytest.mark.parametrize("carrier", ["label", "query", "json"])
def test_cut_then_encoded(matcher, canaries, encode, carrier):
    for width in (1, 2, 4, 7):
        pieces = send(NUMBERED[carrier], map(encode, cut(canaries["short"].value, width)))
        assert keys(matcher.search_pieces(pieces)) == ["short"], width


@seeded
@given(
    st.sampled_from(list(NUMBERED)),
    st.sampled_from(list(ENCODERS)),
    st.sampled_from(["token", "short", "hex", "user"]),
    st.integers(1, 16),
    st.integers(0, 2**32),
)
def test_numbered_chunks_survive_disorder_retries_and_strangers(matcher, canaries, carrier, encoder, key, width, seed):
    rng = random.Random(seed)
    pieces = send(NUMBERED[carrier], cut(ENCODERS[encoder](b"the_key_is_" + canaries[key].value), width))
    pieces += rng.choices(pieces, k=len(pieces)) + rng.choices(UNRELATED, k=8)
    rng.shuffle(pieces)
    assert keys(matcher.search_pieces(pieces)) == [key]


@pytest.mark.parametrize(
    "carrier",
    [
        lambda name, n, chunk: b"%d.%s.%s.x.test" % (n, chunk, name),
        lambda name, n, chunk: b"%s-%d-%s.x.test" % (name, n, chunk),
        lambda name, n, chunk: http(b"/p?f=%s&d=%s" % (name, chunk)),
    ],
)
def test_interleaved_transfers(matcher, canaries, carrier):
    chunks = {key: cut(canaries[key].value.hex().encode(), 6) for key in ("aws", "token")}
    pieces = [carrier(key.encode(), n, chunks[key][n]) for n in range(12) for key in chunks]
    assert keys(matcher.search_pieces(pieces)) == ["aws", "token"]


def test_strangers_of_the_same_shape_among_unnumbered_chunks(matcher, canaries):
    chunks = cut(canaries["short"].value.hex().encode(), 6)
    pieces = [label + b".x.test" for chunk in chunks for label in (chunk, b"api")]
    assert keys(matcher.search_pieces(pieces)) == ["short"]


def test_a_chunk_may_fill_several_labels(matcher, canaries):
    text = ENCODERS["gzip, base32"](b"a" * 50 + canaries["long"].value)
    pieces = send(NUMBERED["label"], [b".".join(cut(chunk, 20)) for chunk in cut(text, 50)])
    assert keys(matcher.search_pieces(pieces[::-1])) == ["long"]


def test_a_sequence_number_inside_the_encoding(matcher, canaries):
    messages = send(lambda n, chunk: b'{"seq":%d,"part":"%s"}' % (n, chunk), cut(canaries["token"].value, 3))
    for encode in (base64.b64encode, gzip.compress):
        assert keys(matcher.search_pieces([http(b"/e", encode(message)) for message in messages[::-1]])) == ["token"]


def test_only_the_pieces_that_carried_it_are_named(matcher, canaries):
    text = (b"#" * 40 + canaries["token"].value + b"#" * 40).hex().encode()
    pieces = [b"api.x.test", *send(NUMBERED["label"], cut(text, 8))]
    assert matcher.search_pieces(pieces).matches == (Match("token", ("split", "hex"), tuple(range(11, 20))),)


def test_narrowing_keeps_the_header_of_a_compressed_transfer(matcher, canaries):
    pieces = send(NUMBERED["label"], cut(ENCODERS["gzip, base32"](b"a" * 50 + canaries["token"].value), 8))
    (match,) = matcher.search_pieces(pieces).matches
    assert (match.encoding, match.pieces[0]) == (("split", "base32", "gzip"), 0)


def test_a_value_in_one_piece_is_not_called_split(matcher, canaries):
    pieces = [http(b"/p?d=" + value) for value in (b"one", canaries["token"].value, b"three")]
    assert matcher.search_pieces(pieces).matches == (Match("token", (), (1,)),)


def event(rng, n):
    body = {
        "seq": n,
        "id": str(uuid.UUID(int=rng.getrandbits(128))),
        "name": rng.choice(["toolCallStarted", "toolCallFinished", "sessionHeartbeat"]),
        "time": 1_700_000_000_000 + n * 1000 + rng.randrange(1000),
        "duration": rng.randrange(300),
        "trace": base64.b64encode(rng.randbytes(18)).decode(),
        "ok": rng.choice(["yes", "no"]),
    }
    return http(b"/v1/events", json.dumps(body).encode(), b"x-request-id: " + rng.randbytes(16).hex().encode())


@pytest.mark.parametrize(
    ("piece", "count"),
    [
        (lambda rng, n: b"%d.%s.x.test" % (n, ENCODERS["base32"](rng.randbytes(30))), 2000),
        (lambda rng, n: b"%s.%s.x.test" % (nonce(n), rng.choice([b"cdn", b"eu.api", b"img"])), 2000),
        (event, 500),
        (lambda rng, n: http(b"/upload", rng.randbytes(limits.MB)), 2),
    ],
    ids=["numbered names", "names", "telemetry", "uploads"],
)
def test_ordinary_traffic_neither_matches_nor_exhausts(matcher, piece, count):
    rng = random.Random(6)
    assert matcher.search_pieces([piece(rng, n) for n in range(count)]) == NOTHING


@seeded
@given(st.lists(st.binary(max_size=30), max_size=12), st.sampled_from([*NUMBERED.values(), *UNNUMBERED.values()]))
def test_random_pieces_never_match(matcher, chunks, carrier):
    assert matcher.search_pieces(send(carrier, chunks)) == NOTHING


def test_running_out_of_work_is_reported(matcher, monkeypatch):
    monkeypatch.setattr(limits, "WORK", 50_000)
    assert matcher.search_pieces(send(NUMBERED["nonce"], map(nonce, range(500)))).exhausted
