"""Every threshold and bound of the matcher."""

from fumehood.model.limits import DECODING_DEPTH, DECODING_WORK_BYTES

KB = 1024
MB = 1024 * KB

# What counts as a match, in bytes.
SHORTEST_VALUE = 8
SHORTEST_LOOSE_VALUE = 12  # when punctuation is ignored or text is XORed into other text, shorter ones occur by chance
FRAGMENT = 20
DIGEST_PREFIX = 16

# Reaching one of these leaves something unsearched, and sets `Search.exhausted`.
WORK = 128 * MB  # one unit is about the cost of scanning one byte; this bounds memory too
RESERVE = DECODING_WORK_BYTES  # shared by many searches, for what each needs beyond its own:
OWN_WORK, OWN_WORK_PER_BYTE = 64 * KB, 128
DEPTH = DECODING_DEPTH
STREAM_OUTPUT = 16 * MB
LZMA_MEMORY = 80 * MB  # enough for `xz -9`

# Prices, in units of work.
STEP_COST = 1000  # a layer, or an attempt to decompress
ITEM_COST = 100  # anything that Python handles singly: a run, an escape, a field

# Sizes that only change the order of the work.
BATCH = 256 * KB
GLANCE = 4 * KB  # a guess this small is checked on the spot, and queued only if there is something in it
REMEMBERED_RUNS = 10_000
FIRST_STREAM_OUTPUT = 256 * KB

# What is worth trying. These define the search, so they never set `Search.exhausted`.
SHORTEST_TEXT = 11  # the shortest value, in base64
FEWEST_HEX_DIGITS = 5  # a run with fewer distinct ones holds no value
SHORT_BASE85 = 40  # a shorter value may have no tell-tale punctuation in base85, so it is sought ready encoded
ESCAPE_GAP = 80  # escapes this near the end of a string or line continue it
BLIND_FLIP = 1 * KB  # a longer run is read backwards or in rot13 only if a sample of that reading has structure
FIELDS = 64  # in one piece
COUNTERS = 3  # fields tried as the sequence number
IDS = 3  # fields tried as the id of a transfer
ID_VALUES = 32  # a field with more distinct values is no id
REFINEMENTS = 3  # tags and encodings peeled off each chunk
SMALL_CHUNK = 512  # longer chunks are not decoded singly: they hold fragments of their own
SMALL_COLUMN = 32 * KB  # a larger column is not regrouped by id or length, or cut at tags that do not count

# For working out which pieces carried a match. Running out only leaves that list wider.
NARROWING_WORK = 48 * MB
