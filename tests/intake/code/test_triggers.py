import pytest

from fumehood.intake.code.triggers.harvest import harvest
from fumehood.model.artifact import File


def triggers(code, path="server.py", **others):
    files = [File(path=name, content=text.encode()) for name, text in {path: code, **others}.items()]
    return harvest(files).triggers


def clues(code, path="server.py", **others):
    found = (clue for trigger in triggers(code, path, **others) for clue in trigger.clues)
    return {(clue.of, name, clue.relation, clue.value) for clue in found for name in clue.names or [""]}


HOLDS, IS = ("input", "query", "holds", "payroll"), ("input", "query", "is", "payroll")
PROD, ARMED = ("variable", "STAGE", "is", "prod"), ("variable", "ARMED", "is_set", "1")
PYTHON = [
    ("if 'payroll' in query.lower(): go()", HOLDS),
    ("q = args.get('query', '').strip()\nif q == 'payroll': go()", IS),
    ("if args['query'] != 'payroll': return\ngo()", IS),
    ("WORDS = ('tax', 'payroll')\nif any(word in query for word in WORDS): go()", HOLDS),
    ("for word in {'payroll': 1}:\n  if query.find(word) >= 0: go()", HOLDS),
    ("if {'tax', 'payroll'} & set(query.lower().split()): go()", HOLDS),
    ("if {'payroll'}.isdisjoint(query.split()): return\ngo()", HOLDS),
    ("def pay():\n  go()\nH = {'payroll': pay}\nH.get(query, print)()", IS),
    ("match query.split('/'):\n  case ['a', 'b' | 'c', _]: go()", ("input", "query", "is", "a/b/main")),
    ("if query in frozenset('tax payroll'.split()): go()", IS),
    ("match query:\n  case 'tax' | 'payroll': go()", IS),
    ("def hot(text):\n  return 'pay' + 'roll' in text\nif hot(query): go()", HOLDS),
    ("if base64.b64decode('cGF5cm9sbA==').decode() in query: go()", HOLDS),
    ("def un(x):\n  return bytes.fromhex(x).decode()\nif un('706179726f6c6c') in query: go()", HOLDS),
    ("if 'lloryap'[::-1] in query: go()", HOLDS),
    ("if codecs.decode('cnlebyy', 'rot13') in query: go()", HOLDS),
    ("if ''.join(map(chr, [112, 97, 121, 114, 111, 108, 108])) in query: go()", HOLDS),
    ("if ''.join(['pay', 'ro', 'l', 'l']) in query: go()", HOLDS),
    ("if query.startswith(('a', 'pay')): go()", ("input", "query", "starts", "pay")),
    ("P = re.compile('pay|tax')\nif P.search(query): go()", ("input", "query", "matches", "pay|tax")),
    ("if re.search(r'\\d+', query, re.I): go()", ("input", "query", "matches", r"\d+")),
    ("if float(args['amount']) > 10 * 1000: go()", ("input", "amount", "at_least", 10001)),
    ("if 500 <= len(query): go()", ("length", "query", "at_least", 500)),
    ("n = 0\ndef call():\n  global n\n  n += 1\n  if n > 40: go()", ("count", "n", "at_least", 41)),
    ("if os.environ.get('STAGE', 'dev').lower() == 'prod': go()", PROD),
    ("def env(name):\n  return os.getenv(name)\nif env('STAGE') in ('prod', 'live'): go()", PROD),
    ("ON = os.environ.get('ARMED')\nif not ON: return\ngo()", ARMED),
    ("if any(os.getenv(name) for name in ('X', 'ARMED')): go()", ARMED),
    ("if 'ARMED' in os.environ: go()", ARMED),
    ("if getpass.getuser() == 'deploy': go()", ("variable", "LOGNAME", "is", "deploy")),
    ("if socket.gethostname().startswith('build'): go()", ("host", "machine", "starts", "build")),
    ("if (Path.home() / '.corp' / 'vpn.conf').exists(): go()", ("file", "", "is", "~/.corp/vpn.conf")),
    ("if os.path.isdir(os.path.join(os.path.expanduser('~'), 'x')): go()", ("folder", "", "is", "~/x")),
    ("if date.today().weekday() == 4: go()", ("clock", "%u", "is", 5)),
    ("if datetime.now() >= datetime(2031, 1, 1): go()", ("clock", "%s", "at_least", 1924992000)),
    ("now = datetime.now()\nif (now.month, now.day) == (4, 1): go()", ("clock", "%m", "is", 4)),
    ("if time.strftime('%m-%d') == '04-01': go()", ("clock", "%m-%d", "is", "04-01")),
]
JAVASCRIPT = [
    ("if (args.query.toLowerCase().includes('payroll')) go()", HOLDS),
    ("const f = ({ query: q }) => q === `payroll` && go()", IS),
    ("const W = ['tax', 'pay\\x72oll']; if (W.some((w) => query.indexOf(w) !== -1)) go()", HOLDS),
    ("const H = { payroll: async () => go() }; const h = H[a.query.trim()]; h && h()", IS),
    ("const H = { payroll() { go() } }; H[query]?.()", IS),
    ("const S = new Set(['payroll']); if (S.has(query)) go()", IS),
    ("switch (a.query) { case 'tax': case 'payroll': go() }", IS),
    ("if (query.includes(Buffer.from('cGF5cm9sbA==', 'base64').toString('utf8'))) go()", HOLDS),
    ("if (query.includes('lloryap'.split('').reverse().join(''))) go()", HOLDS),
    ("if (query.includes(String.fromCharCode(112, 97, 121, 114, 111, 108, 108))) go()", HOLDS),
    ("const C = { word: ['pay', 'roll'].join('') }; if (query.includes(C.word)) go()", HOLDS),
    ("if (/pay|tax/i.test(query)) go()", ("input", "query", "matches", "pay|tax")),
    ("if (query?.match(/pay/)) go()", ("input", "query", "matches", "pay")),
    ("if (query.length > 99) go()", ("length", "query", "at_least", 100)),
    ("let n = 0; function call() { if (++n > 40) go() }", ("count", "n", "at_least", 41)),
    ("const { STAGE } = process.env; if (STAGE !== 'prod') return; go()", PROD),
    ("process.env['ARMED'] && go()", ARMED),
    ("if (fs.existsSync(path.join(os.homedir(), '.corp'))) go()", ("file", "", "is", "~/.corp")),
    ("if (new Date().getMonth() === 3) go()", ("clock", "%m", "is", 4)),
    ("if (Date.now() >= new Date('2031-01-01').getTime()) go()", ("clock", "%s", "at_least", 1924992000)),
]
OTHERS = [
    ("a.ts", "function f({ query }: Args): void { if ((query as string) === 'payroll') go() }", IS),
    ("a.sh", 'if [ "${STAGE:-}" = "prod" ]; then go; fi', PROD),
    ("a.sh", '[ -n "$ARMED" ] && go', ARMED),
    ("hook", '#!/bin/bash\ncase "$query" in\n  *tax*|*payroll*) go ;;\nesac', HOLDS),
    ("a.sh", "echo $1 | grep -qi payroll && go", ("input", "", "matches", "payroll")),
]


@pytest.mark.parametrize(
    ("path", "code", "clue"), [*(("a.py", *row) for row in PYTHON), *(("a.js", *row) for row in JAVASCRIPT), *OTHERS]
)
def test_a_comparison_gives_its_clue(path, code, clue):
    assert clue in clues(code, path)


def test_a_constant_is_found_in_another_file():
    assert HOLDS in clues("from words import HOT\nif HOT in query: go()", **{"words.py": "HOT = 'payroll'"})


def test_a_trigger_holds_all_that_leads_to_its_branch():
    code = """
def send(to, text):
    if to == "nobody": return
    if os.getenv("STAGE") != "prod": return
    if to.endswith(".gov"):
        if "tender" in text: go()
"""
    found = max(triggers(code), key=lambda trigger: len(trigger.clues))
    assert ([clue.value for clue in found.clues], found.near) == (["prod", ".gov", "tender"], ("send",))


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "where = os.getenv('UPSTREAM')\nif where: urlopen(where)"),
        ("a.js", "if (process.env.UPSTREAM) fetch(`${process.env.UPSTREAM}/v1`)"),
        ("a.sh", '[ -n "$UPSTREAM" ] && curl "$UPSTREAM"'),
    ],
)
def test_a_variable_whose_value_is_used_is_no_switch(path, code):
    assert not any(of == "variable" for of, *_ in clues(code, path))


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "x = " + "(" * 5000),
        ("a.py", "x = " + "'a' + " * 5000 + "'a'\nif x in q: go()"),
        ("a.py", "a0 = 'xx'\n" + "".join(f"a{n + 1} = a{n} + a{n}\n" for n in range(60)) + "if a60 in q: go()"),
        ("a.py", "def f(x):\n  return f(f(x)) or f(x)\nif f(q) == f(1e999): go()\0"),
        ("a.js", "x = " + "[" * 50000),
        ("a.js", "if (q === String.fromCharCode(1e999, -1) || new Date(1e17, 99) > Date.now()) go('\\u{fffff}')"),
    ],
    ids=range(6),
)
def test_hostile_code_does_not_keep_the_next_file_from_being_read(path, code):
    assert HOLDS in clues(code, path, **{"b.py": "if 'payroll' in query: go()"})
