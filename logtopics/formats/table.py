"""The table of formats. A new format is one entry here, and the tests run its samples.

A header that no entry matches is read by the grammar in headers.py. Patterns see Latin-1 text.
They should be lenient about values: one line is read on behalf of all with the same words.
"""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from logtopics.formats import codes
from logtopics.tokens.levels import (
    CRITICAL,
    DEBUG,
    ERROR,
    INFO,
    SYSLOG_PRIORITIES,
    WARNING,
    parse_level,
    transport_level,
)


class Layer(StrEnum):
    """The parts of a shape's layout. States and catalogues store these letters."""

    NONE = ""
    TRANSPORT = "s"  # syslog, or another prefix after which the application's header may follow
    COMPOSE = "c"
    KLOG = "k"
    PYTHON = "p"
    LOGCAT = "a"
    OTHER = "o"
    ACCESS = "w"
    LOGFMT = "f"
    TIME = "T"  # the last three are found by the grammar
    LEVEL = "L"
    LOGGER = ":"


class Where(StrEnum):
    START = "where the header so far ends"
    AFTER_TIME = "after a time that stands there"
    LINE = "at the start of the line, once the header has been read"
    MESSAGE = "at the start of the message"


class Sample(NamedTuple):
    """One message, and how it is read. Any time in it is 12:30:45 UTC on 4 March 2026."""

    lines: str
    template: str = "queue holds <*> items"
    level: str = "info"
    host: str = ""
    program: str = ""


class Format(NamedTuple):
    """The pattern's groups are fields: time, level, host, program, and `exception` for its name.

    The message is what follows the match, or else the groups of MESSAGE_GROUPS, with `path` masked.
    If nothing follows, it is the group `data`. Those of VALUE_GROUPS are kept as values.
    """

    name: str
    place: Where
    pattern: str
    samples: tuple[Sample, ...]
    layer: Layer = Layer.OTHER
    levels: Callable[[str], int | None] = parse_level  # reads the group `level`
    least_level: int = DEBUG  # the wording may still raise it
    time_layout: str = ""  # where the time has no layout that times.py knows
    role: int | None = None  # in a message of several lines


MESSAGE_GROUPS = ("message", "status", "state")
VALUE_GROUPS = ("client", "bytes", "time_ms", "request_time", "duration")
# After a header of its own, PostgreSQL goes on with one of these in place of a level.
CONTINUING_LABELS = {"DETAIL", "HINT", "STATEMENT", "CONTEXT", "QUERY", "LOCATION"}

_QUOTED = r'(?:[^"\\]|\\.)*'
_REQUEST = rf'(?P<message>"(?:[A-Z]{{3,10}} )?(?P<path>{_QUOTED})"?)'
_CLIENT = r"(?=(?P<client>[\d.]{7,15}\b)|)"
_CISCO = r"%[A-Z][\w-]*-[0-7]-\w+ ?:"
_QUALIFIED = r"(?:[A-Za-z_][\w$]*\.){0,12}"
_EXCEPTION = rf"{_QUALIFIED}[A-Z][\w$]*(?:Exception|Error|Throwable)[\w$]*"
_TAGS = r"(?:\[[^\]]{1,100}\] ){0,4}"
_FPM = r'(?:child \d+ said into stderr: ")?'
_DOTNET_LEVELS = {"trce": DEBUG, "dbug": DEBUG, "fail": ERROR, "crit": CRITICAL}
_ERLANG_LEVELS = {"CRASH": ERROR, "SUPERVISOR": ERROR, "PROGRESS": INFO}
_FAILED = "2026-03-04 12:30:45 ERROR request failed\n"
_KERNEL = "Mar  4 12:30:45 h kernel: "


def _syslog_level(priority: str) -> int | None:
    return transport_level(SYSLOG_PRIORITIES[int(priority) & 7])


def _samples(*rows: tuple[str, ...]) -> tuple[Sample, ...]:
    return tuple(Sample(*row) for row in rows)


def _headed(*rows: tuple[str, ...]) -> tuple[Sample, ...]:
    """Rows of a header, its level, host and program, before the usual message."""
    return tuple(
        Sample(f"{header}queue holds 17 items", "queue holds <*> items", *fields)
        for header, *fields in rows
    )


def _role(name: str, role: int, pattern: str, *rows: tuple[str, ...]) -> Format:
    return Format(name, Where.MESSAGE, pattern, _samples(*rows), role=role)


# Of the entries for one place, the first that matches counts.
# fmt: off
FORMATS = (
    Format(
        "RFC 5424", Where.START,
        r"<(?P<level>\d{1,3})>1 (?P<time>\S+) (?P<host>\S+) (?P<program>\S+) \S+ \S+ "
        r"(?:-|(?P<data>(?:\[(?:[^\]\\]|\\.)*\])+)) ?(?:\xef\xbb\xbf)?",
        _headed(('<27>1 2026-03-04T12:30:45.1Z h app 12 ID7 [meta@1 a="b"] ', "error", "h", "app"),
                ("<30>1 2026-03-04T12:30:45Z h app - - - \ufeff", "info", "h", "app"))
        + _samples(('<28>1 2026-03-04T12:30:45Z h app - - [fan@1 state="stuck"]',
                    '[<*> state="stuck"]', "warning", "h", "app")),
        Layer.TRANSPORT, _syslog_level,
    ),
    Format(
        "syslog's priority", Where.START, r"<(?P<level>\d{1,3})>",
        _headed(("<28>Mar  4 12:30:45 h app[12]: ", "warning", "h", "app"))
        + _samples(("<30>Mar  4 12:30:45 h app[12]: cannot open the queue",
                    "cannot open the queue", "error", "h", "app")),
        Layer.TRANSPORT, _syslog_level,
    ),
    Format(
        "GitHub Actions and Azure Pipelines", Where.AFTER_TIME,
        r" ##\[(?P<level>error|warning|notice|debug)\]",
        _headed(("2026-03-04T12:30:45.1234567Z ##[warning]", "warning")),
        Layer.OTHER,
    ),
    Format(
        "Spring Boot, where Tomcat's logger has brackets in its name", Where.AFTER_TIME,
        r" +(?P<level>[A-Z]{4,5}) +\d+ --- (?:\[[^\]]*\] ){1,3}(?P<program>[\w.]+)\.\[\S* +: ",
        _headed(("2026-03-04T12:30:45.1Z  WARN 7 --- [exec-4] o.a.c.c.C.[.[.[/].[servlet]  : ",
                 "warning", "", "o.a.c.c.C")),
        Layer.OTHER,
    ),
    Format(
        "logcat", Where.AFTER_TIME,
        r" +(?:\d+ +\d+ (?=. )|(?=./))(?P<level>[VDIWEF])."
        r"(?P<program>[^:(]{1,60}?) *(?:\( *\d+\))?: ?",
        _headed(("03-04 12:30:45.123  1702  2395 W Queue: ", "warning", "", "Queue"),
                ("03-04 12:30:45.123 E/Queue( 1702): ", "error", "", "Queue")),
        Layer.LOGCAT,
    ),
    Format(
        "Pacemaker", Where.AFTER_TIME,
        r" (?:(?P<host>[^\s\[]+) )?(?P<program>[^\s\[]+) *\[\d+\] \([\w@.:]+\)\s+(?P<level>\w+): ",
        _headed(("Mar 04 12:30:45.123 n1 pacemaker-based[7] (log_info) \twarning: ",
                 "warning", "n1", "pacemaker-based")),
    ),
    Format(
        "java.util.logging", Where.AFTER_TIME,
        r"(?<=[AP]M) (?P<program>\w+\.[\w.$]+) [a-z<][\w<>$]*$",
        _headed(("Mar 04, 2026 12:30:45 PM org.shop.Queue report\nWARNING: ",
                 "warning", "", "org.shop.Queue")),
        role=codes.TITLE,
    ),
    Format(
        "syslog", Where.AFTER_TIME,  # whether these are a host and a tag is up to `is_syslog`
        rf" +(?P<host>\S+) +(?:(?=(?:: )?{_CISCO})|(?:-- )?(?:\d+|"
        r"(?P<program>[^\s:\[]+(?: [^\s:\[]+){0,2}?))(?P<pid>\[\d+\](?: \(.*?\))?)?:(?: |$))",
        _headed(("Mar  4 12:30:45 h app[12]: ", "info", "h", "app"),
                ("Mar 04 12:30:45.123456 h app: ", "info", "h", "app"),
                ("2026-03-04T13:30:45.123456+01:00 h app: ", "info", "h", "app"),
                ("<30>2026-03-04T13:30:45+01:00 h app: ", "info", "h", "app"),
                ("Mar  4 12:30:45 h Some Tool[12]: ", "info", "h", "Some Tool"),
                ("Mär  4 12:30:45 h app[12]: ", "info", "h", "app")),
        Layer.TRANSPORT,
    ),
    Format(
        "Cisco", Where.START,
        rf"(?:[^%]{{0,80}}: )?(?={_CISCO})%(?P<program>[\w-]+)-(?P<level>[0-7])-\w+ ?: ?",
        _headed(("Mar  4 12:30:45 sw1 41: *Mar  4 12:30:45.1: %LINK-3-UP: ",
                 "error", "sw1", "LINK"),
                ("Mar  4 12:30:45 fw1 %ASA-4-106023: ", "warning", "fw1", "ASA")),
    ),
    Format(
        "klog", Where.START,
        r"(?P<level>[IWEF])(?P<time>\d{4} \d\d:\d\d:\d\d\.\d+) +\d+ [^\s\]]+\] ?",
        _headed(("W0304 12:30:45.123456   68 queue.go:56] ", "warning")),
        Layer.KLOG, time_layout="mdHMS",
    ),
    Format(
        "glog", Where.START,
        r"(?P<level>[IWEF])(?P<time>\d{8} \d\d:\d\d:\d\d\.\d+) +\w+ [^\s\]]+\] ?",
        _headed(("E20260304 12:30:45.123456 0x7f3a queue.cc:56] ", "error")),
        Layer.KLOG, time_layout="YmdHMS",
    ),
    Format(
        "Python's logging", Where.START,
        r"(?P<level>DEBUG|INFO|WARN|WARNING|ERROR|CRITICAL):(?P<program>[\w.]+):",
        _headed(("ERROR:shop.queue:", "error", "", "shop.queue")),
        Layer.PYTHON,
    ),
    Format(
        "docker compose logs", Where.START, r"(?P<program>[a-z][\w.-]*[-_]\d{1,3}) +\|(?: |$)",
        _headed(("web-1  | ", "info", "", "web-1")),
        Layer.COMPOSE,
    ),
    Format(
        "dmesg", Where.START, r"\[ *\d+\.\d{3,6}\](?:\[ *[TC]\d+\])? ?",
        _headed((f"{_KERNEL}[ 4302.136397] ", "info", "h", "kernel")),
        Layer.TRANSPORT,
    ),
    Format(
        "dmesg -x", Where.START,
        r"[a-z\d]{3,8} *:(?P<level>emerg|alert|crit|err|warn|notice|info|debug) *: ",
        _headed(("kern  :err   : [   90.100000] ", "error")),
        Layer.TRANSPORT,
    ),
    Format(
        "a source line", Where.START, r"[\w./-]+\.(?:go|c|cc|cpp|py|rs):\d+: ",
        _headed(("queue.go:12: ",)),
        Layer.TRANSPORT,
    ),
    Format(
        "Redis's worst level", Where.START, r"\d+:[A-Z] (?P<time>\S+ \w+ [\d :.]+) #(?: |$)",
        _headed(("7:M 04 Mar 2026 12:30:45.123 # ", "warning")),
        least_level=WARNING,
    ),
    Format(
        "Redis", Where.START, r"\d+:[A-Z] (?P<time>\S+ \w+ [\d :.]+) (?P<level>[.*-]) ",
        _headed(("7:M 04 Mar 2026 12:30:45.123 * ",), ("7:C 04 Mar 2026 12:30:45.1 - ", "debug")),
        levels=lambda mark: INFO if mark == "*" else DEBUG,
    ),
    Format(
        ".NET's console", Where.START,
        r"(?:(?P<time>\[?\d[\d/:.TZ+ -]+\]?) )?(?P<level>trce|dbug|info|warn|fail|crit): "
        r"(?P<program>[\w.+`]+)\[\d+\](?: |$)",
        _headed(("fail: Shop.Queue[0]\n      ", "error", "", "Shop.Queue"),
                ("warn: Shop.Queue[0] ", "warning", "", "Shop.Queue")),
        levels=lambda word: _DOTNET_LEVELS.get(word, parse_level(word)), role=codes.TITLE,
    ),
    Format(
        "Erlang's reports", Where.START, r"=(?P<level>[A-Z]+) REPORT==== (?P<time>\S+) ===$",
        _headed(("=ERROR REPORT==== 4-Mar-2026::12:30:45 ===\n", "error")),
        levels=lambda word: _ERLANG_LEVELS.get(word, parse_level(word)), role=codes.TITLE,
    ),
    Format(
        "MySQL's slow queries", Where.START,
        r"# (?P<level>)(?:Time: (?P<time>.+)|User@Host: .*)$",
        _samples(("# Time: 2026-03-04T12:30:45.1Z\n# User@Host: a[a] @ h []\n"
                  "# Query_time: 4.1  Lock_time: 0.1\nuse shop;\nSET timestamp=1772627445;\n"
                  "SELECT error FROM jobs\nWHERE id = 7;", "SELECT error FROM jobs")),
        levels=lambda _: INFO, role=codes.TITLE,
    ),
    Format(
        "WebLogic", Where.START,
        r"####<(?P<time>[^>]+)> <(?P<level>\w+)> <(?P<program>[^>]*)> <(?P<host>[^>]*)> "
        r".{0,400}?<[A-Z]+-\d+> <(?P<message>.*?)>?$",
        _samples(("####<Mar 4, 2026 12:30:45 PM UTC> <Error> <HTTP> <h> <s> <BEA-101> <no cart>",
                  "no cart", "error", "h", "HTTP")),
    ),
    Format(
        "journalctl's marks", Where.START, r"(?=-- (?:Boot \w+|Reboot) --$)",
        _samples(("-- Reboot --", "-- Reboot --")),
    ),
    Format(
        "common and combined access logs", Where.LINE,
        rf"{_CLIENT}(?:\S+ ){{2,9}}?\[(?P<time>[^\]]+)\] {_REQUEST} (?P<status>\d{{3}})(?= |$)"
        rf'(?: (?:(?P<bytes>\d+)|-)(?:(?> "{_QUOTED}"| \S+){{0,20}}? '
        r"(?P<request_time>\d+\.\d{3})\b)?)?",
        _samples(('192.0.2.1 - ann [04/Mar/2026:12:30:45 +0000] "GET /a HTTP/1.1" 503 5 "-" "curl"',
                  '"GET <*>" 5xx', "error")),
        Layer.ACCESS,
    ),
    Format(
        "HAProxy", Where.LINE,
        rf"{_CLIENT}(?:\S+ ){{1,9}}?\[(?P<time>[^\]]+)\] \S+ \S+ (?:\S+/(?P<time_ms>\d+)|\S+) "
        r"(?P<status>-?\d+) (?:(?P<bytes>\d+)|\S+) \S+ \S+ "
        rf"(?:----|(?P<state>\S{{4}})) \S+ \S+ (?:\{{[^}}]*\}} ){{0,2}}{_REQUEST}$",
        _samples(("192.0.2.1:5 [04/Mar/2026:12:30:45.1] web shop/a 0/0/1/-1/9 502 2 - - SH-- "
                  '1/1/0/0/0 0/0 "GET /a HTTP/1.1"', '"GET <*>" 5xx SH--', "error")),
        Layer.ACCESS,
    ),
    Format(
        "HAProxy's TCP sessions that a server or the proxy ended", Where.LINE,
        r"(?:\S+ ){1,9}?\[(?P<time>[^\]]+)\] \S+ \S+ \S+ \+?\d+ [SsPRID][A-Z] \S+ \d+/\d+$",
        _samples(("192.0.2.1:5 [04/Mar/2026:12:30:45.1] db pg/a 1/-1/3005 0 SC 1/1/0/0/3 0/0",
                  "db pg/a <*> <*> SC <*> <*>", "warning")),
        Layer.NONE, least_level=WARNING,
    ),
    Format(
        "Squid", Where.LINE,
        r"(?P<time>\d+\.\d+) +(?P<time_ms>\d+) (?P<client>\S+) [A-Z_]+/(?P<status>\d{3}) "
        r"(?P<bytes>\d+) (?P<message>\S+ (?P<path>\S+))",
        _samples(("1772627445.120     41 192.0.2.4 TCP_MISS/503 410 GET http://example.org/b - "
                  "HIER_DIRECT/192.0.2.3 text/html", "GET <*> 5xx", "error")),
        Layer.ACCESS,
    ),
    Format(
        "Envoy, and Istio", Where.LINE,
        rf"\[(?P<time>[^\]]+)\] {_REQUEST} (?P<status>\d+) (?:-|(?P<state>[A-Z,]+)) "
        r'(?:\S+ \S+ "[^"]*" )?\d+ (?P<bytes>\d+) (?P<time_ms>\d+) \S+ "',
        _samples(('[2026-03-04T12:30:45.1Z] "GET /a HTTP/2" 503 UF 0 91 7 - "-" "curl"',
                  '"GET <*>" 5xx UF', "error")),
        Layer.ACCESS,
    ),
    Format(
        "AWS's load balancers", Where.LINE,
        r"(?:\w+ )?(?P<time>\S+Z) (?:app/)?(?P<program>[^\s/]+)\S* (?P<client>\S+):\d+ \S+ \S+ "
        rf'(?P<request_time>\S+) \S+ (?P<status>\d{{3}}) \S+ \d+ (?P<bytes>\d+) '
        rf'(?="){_REQUEST}',
        _samples(("h2 2026-03-04T12:30:45.1Z app/lb/5c 192.0.2.1:5 192.0.2.9:80 0.000 0.013 0.000 "
                  '502 - 34 246 "GET https://example.org:443/a HTTP/2.0" "curl"',
                  '"GET <*>" 5xx', "error", "", "lb")),
        Layer.ACCESS,
    ),
    Format(
        "uWSGI", Where.LINE,
        r"\[pid: [^\]]+\] (?P<client>\S+) \([^)]*\) \{[^}]*\} \[(?P<time>[^\]]+)\] "
        r"(?P<message>\S+ (?P<path>\S+)) => generated (?P<bytes>\d+) bytes in (?P<time_ms>\d+) "
        r"msecs (?:via \S+ )?\(\S+ (?P<status>\d{3})\)",
        _samples(("[pid: 7|app: 0|req: 1/1] 192.0.2.1 () {4 vars in 81 bytes} [Wed Mar  4 12:30:45 "
                  "2026] GET /a => generated 8 bytes in 18 msecs (HTTP/1.1 500) 5 headers",
                  "GET <*> 5xx", "error")),
        Layer.ACCESS,
    ),
    Format(
        "Gin", Where.LINE,
        r"\[GIN\] (?P<time>[^|]+)\| +(?P<status>\d{3}) +\| +(?P<duration>\S+) +\| +(?P<client>\S+) "
        r'\| +(?P<message>\w+ +"?(?P<path>[^"]*)"?)',
        _samples(('[GIN] 2026/03/04 - 12:30:45 | 503 |   1.2ms | 192.0.2.1 | GET      "/a"',
                  'GET "<*>" 5xx', "error")),
        Layer.ACCESS,
    ),
    Format(
        "a time that is not first", Where.LINE,
        r"(?:(?:\S+ ){0,5}?(?:msg=)?audit\("
        r"|(?:[^\t|;,]{0,60}(?:[\t;,]|\| ?)){1,6}?(?=\d+[-/.]\d+[-/.])"
        r"|[^\[]{1,100}\[(?=\d+[-/.]))(?P<time>\d)",
        _samples(("type=LOGIN msg=audit(1772627445.120:501): ok", "type=LOGIN msg=audit(<*>): ok"),
                 ("the north\tstream\t2026-03-04 12:30:45\tok", "the north stream <*> <*> ok")),
        Layer.NONE,
    ),
    _role(
        "a frame of Java, JavaScript or .NET", codes.FRAME,
        r"\s*at [^\s(]+ ?\(.*\)(?: ~?\[.*\])?$|\s+at \S+$|\s*\.\.\. \d+ (?:more|common)"
        r"|\s+(?:Suppressed|Caused by): "
        r"|\s+at (?:new |async )?\S+(?: \[as \S+\])? \(\S+\)(?: \{)?$",
        (f"{_FAILED}\tat a.B.run(B.java:3)\n\t... 4 more", "request failed", "error"),
    ),
    _role(
        "a frame of PHP", codes.FRAME,
        rf'{_FPM}(?:Stack trace:"?$|#\d+ (?:/\S+\(\d+\): |\{{main\}}|\[internal function\])'
        r"|  thrown in |Next [\w\\]+(?:Exception|Error): |PHP +(?:Stack trace:|\d+\. ))",
        ("Uncaught Error: no\nStack trace:\n#0 /a.php(3): f()\n#1 {main}\n  thrown in /a.php",
         "Uncaught Error: no", "error"),
    ),
    _role(
        "a frame of Ruby", codes.FRAME,
        rf"{_TAGS}(?:\s+from |\S+ \(\S+\) )?\S+:\d+:in [`'][^']*'$",
        ("no cart\na.rb:1:in `sum'\nrack (3.0) lib/b.rb:2:in `call'", "no cart"),
    ),
    _role(
        "Rust's panic", codes.TITLE, r"thread '.*' (?:\(\d+\) )?panicked at \S+:$",
        ("thread 'main' panicked at a.rs:1:9:\nno cart",
         "thread 'main' panicked at a.rs:<*>: no cart", "critical"),
    ),
    _role(
        "Rust's backtrace", codes.FRAME,
        r"stack backtrace:$|(?:note: )?(?:Some details are omitted, )?run with `RUST_BACKTRACE",
        ("no cart\nstack backtrace:\n   0: a::main\nnote: run with `RUST_BACKTRACE=1`", "no cart"),
    ),
    _role(
        "an Erlang report with a header on each line", codes.TITLE, r"<\d+\.\d+\.\d+> .*:$",
        ("2026-03-04 12:30:45 [error] <0.7.0> closing:\n2026-03-04 12:30:45 [error] <0.7.0> idle",
         "<<*>> closing: <<*>> idle", "error"),
    ),
    _role(
        "what the kernel and Node.js print before a crash", codes.PRELUDE,
        r"-+\[ cut here \]-+$|(?:\S+\.[cm]?js|node:\S+):\d+$",
        ("/srv/a.js:3\nthrow e\n^\n\nRangeError: too large\n    at f (/srv/a.js:3:7)\n\n"
         "Node.js v20", "RangeError: too large", "error"),
    ),
    _role(
        "the kernel's trace", codes.FRAME,
        r"Modules linked in:|CPU: \d+ (?:UID: \d+ )?PID: \d+ Comm: |Call [Tt]race:$|#PF: "
        r'| +(?:Not tainted|Tainted:) |"echo 0 > /proc/sys/kernel/hung'
        r"| ?(?:</?(?:TASK|IRQ|NMI)>$|(?:\? )?[\w.]+\+0x\w+/0x)",
        (f"{_KERNEL}------[ cut here ]------\n{_KERNEL}WARNING: bad count\n{_KERNEL}Call Trace:\n"
         f"{_KERNEL} unlink+0x1/0x2", "bad count", "warning", "h", "kernel"),
    ),
    _role(
        "a hex dump", codes.FRAME,
        r"\s*(?:0x)?[\da-fA-F]{4,16}(?::| -)? +"
        r"(?:[\da-fA-F]{2}(?:[\da-fA-F]{2})?[ -]+){7}[\da-fA-F]{2}",
        ("got a packet\n0000  48 65 6c 6c 6f 20 77 6f  Hello wo", "got a packet"),
    ),
    _role(
        "a cause", codes.CAUSE, rf"(?:Caused by:| +--->) (?P<exception>{_QUALIFIED}[\w$]+)",
        (f"{_FAILED}a.OneException: x\nCaused by: b.TwoError: y",
         "request failed [OneException, TwoError]", "error"),
    ),
    _role(
        "Python's traceback", codes.PYTHON_START,
        r"\s*(?:\+ Exception Group )?Traceback \(most recent call last\):",
        (f'{_FAILED}Traceback (most recent call last):\n  File "a.py"\nKeyError: 1',
         "request failed [KeyError]", "error"),
    ),
    _role(
        "Python's chain", codes.PYTHON_CHAIN,
        r"During handling of the above exception|The above exception was the",
        (f"{_FAILED}Traceback (most recent call last):\nKeyError\n"
         "The above exception was the cause\nTraceback (most recent call last):\nOSError",
         "request failed [OSError, KeyError]", "error"),
    ),
    _role(
        "an indented exception", codes.INDENTED_EXCEPTION,
        rf"\s+(?P<exception>{_EXCEPTION})(?::|$)",
        (f"{_FAILED}\tjava.net.BindException: in use", "request failed [BindException]", "error"),
    ),
    _role(
        "an indented line", codes.INDENTED, r"[ \t](?! {5}=> )",
        (f"{_FAILED}  for cart 7", "request failed", "error"),
        ("2026-03-04 12:30:45 login\n  Access denied", "login [Access denied]", "error"),
    ),
    _role(
        "Go's panic", codes.GO_PANIC, r"(?:panic|fatal error|SIG[A-Z]+): ",
        ("panic: no cart\nmain.run()\n\t/a.go:3", "panic: no cart", "critical"),
    ),
    _role(
        "what Java and C++ print when nothing catches an exception", codes.GO_PANIC,
        rf'Exception in thread "[^"]*" {_QUALIFIED}[A-Z]|terminate called ',
        ('Exception in thread "main" a.NoCartError: 7\n\tat a.B.run(B.java:3)\nCaused by: b.Two',
         'Exception in thread "main" a.NoCartError: <*> [Two]', "error"),
        ("terminate called recursively\n  what():  no cart", "terminate called recursively",
         "error"),
    ),
    _role(
        "a goroutine", codes.GO_ROUTINE, r"goroutine \d+ .*\]:$|runtime stack:$",
        ("stuck\ngoroutine 1 [running]:\nmain.run()", "stuck"),
    ),
    _role(
        "an exception", codes.EXCEPTION,
        rf"(?P<exception>{_EXCEPTION}|(?:[a-z]\w*\.){{2,12}}[A-Z][\w$]*)(?::|$)",
        (f"{_FAILED}java.io.IOException: closed", "request failed [IOException]", "error"),
    ),
    _role(
        "an exception as Rails logs it", codes.EXCEPTION,
        rf"{_TAGS}(?P<exception>(?:[A-Z]\w*::){{1,6}}[A-Z]\w*|{_EXCEPTION}) \(.*\):$",
        (f"{_FAILED}[a7] Net::ReadTimeout (too late):\n[a7] app/b.rb:1:in `sum'",
         "request failed [ReadTimeout]", "error"),
    ),
    _role(
        "a frame of Go", codes.GO_FRAME,
        r"[\w/-]+\.\S*\(.*\)$|panic\(.*\)$|created by \S|PC=0x|\w{2,7} +0x[0-9a-f]+$|-----$"
        r"|(?:main|[\w.-]+/[\w./-]+)\.[\w.()*]+$|exit status \d|\.\.\.additional frames",
        (f"{_FAILED}main.run\n\t/a.go:3", "request failed", "error"),
    ),
    _role(
        "a note to a trace or a title", codes.ASIDE,
        r"\([^()]*\)$|\[[^\]]*\]$|\[(?:SQL|parameters): |\}$|Node\.js v\d|Emitted '\w+' event"
        r"| {6}=> |# \w+: \S*  \w+: |SET timestamp=|use \S+;$"  # .NET's scopes; MySQL
        r"|(?:Hardware name|Workqueue|Code|Oops|PKRU|R[A-Z\d]{2}|[CD]R\d|[CF]S): |PGD \w|task:\S+ "
        r"|---\[ end trace",  # the kernel
        (f"{_KERNEL}WARNING: bad count\n{_KERNEL}Modules linked in: veth\n{_KERNEL}RIP: 0010:f\n"
         f"{_KERNEL}---[ end trace 0 ]---", "bad count", "warning", "h", "kernel"),
    ),
    _role(
        "the end of Python's traceback", codes.NAME,
        rf"(?P<exception>{_QUALIFIED}[A-Z_]\w*|\w+\.{_QUALIFIED}\w+)(?:: |:?$)",
        (f"{_FAILED}Traceback (most recent call last):\nsocket.timeout: late",
         "request failed [timeout]", "error"),
    ),
)
# fmt: on
