"""Secrets known by where they stand: in an address, a header, a statement or a command line."""

import re
from collections.abc import Iterator

from logtopics.tokens.secret_keys import is_secret_name, is_wording
from logtopics.tokens.shapes import Span

_ARGUMENT = r"""(?:'([^'\n]*)|\\?"([^"\n]*?)(?=\\?"|\n|\Z)|(\S+))"""

_FOREIGN = "kennwort|wachtwoord|senha|mot de passe|contraseña|пароль|Пароль|密码|パスワード"
_FOREIGN += "|" + _FOREIGN.encode().decode("latin-1")  # as the scanner reads bytes

# Each with what a text must hold for it to be worth searching. All are matched in lower case.
_CONTEXTS = [
    (hint, re.compile(pattern, re.ASCII | re.DOTALL))
    for hint, pattern in (
        # A password may hold "/" or "@". A port, or a path with "@" in it, is none.
        (
            "@",
            r"""://([^\s/:]{0,100}:(?!\d{2,5}/[^\s@]{0,100}/|\d{2,5}/[^\s@]{0,100}@\w+\.[a-z])(?:[^\s/]{0,500}|[^\s"'@]{0,100}))@""",
        ),
        ("@", r"://([^\s/@:]{16,500})@"),
        ("%40", r"%3a%2f%2f([\w.-]{0,100}%3a[\w.%-]{1,200}?)%40"),
        ("@", r"\w:(\S{1,100})@(?:tcp|unix)\("),
        ("jdbc:", r"jdbc:oracle:\w{1,10}:\w{1,100}/(\S{1,100})@"),
        ("cookie", r"""cookie["']?: ?\[?([\w.-]{1,100}=[^"'\n]*)"""),
        ("=", r"""[?&](?:key|sig|code|ticket|session|sid|auth)=([^\s"'&]+)"""),
        ("authorization", r"""authorization: digest ([^\n]+)"""),
        ("bearer ", r"bearer +(?!token|auth)([\w.~+/=-]{6,})"),
        ("identified ", rf"identified (?:with \S{{1,40}} (?:by|as)|by(?: password)?) {_ARGUMENT}"),
        ("set password", rf"set password for \S{{1,200}} ?= ?(?:password\()?{_ARGUMENT}"),
        ("private key", r"begin [a-z ]{0,20}private key(?: block)?-----(.+?)(?=-----end|\Z)"),
        ("hook", r"(?:/(?:incoming)?webhook\w{0,2}|hooks\.[\w.]{1,30}/\w{1,20})/([\w/@-]{16,})"),
        ("/hooks/", r"/hooks/([a-z\d]{20,})"),
        ("/services/t", r"/services/t\w{7,12}/b\w{7,12}/(\w+)"),
        *(
            (word, rf"{word} ?(?:[:=]|\uff1a|\xef\xbc\x9a) *(\S+)")
            for word in {*_FOREIGN.split("|")}
        ),
        ("/bot", r"/bot\d{5,12}:([\w-]{20,})"),
    )
]

# Programs, and what comes before the secret on their command lines. Case matters in a flag.
_GAP = r"""(?:["'], ?u?["']|" a\d+="| ["']?)"""  # between arguments: listed, audited or bare
_THEN = rf"(?:{_GAP}|=)?"
_FLAGS = {
    r"mysql\w*|mariadb[\w-]*|7z[ar]?|(?:un)?rar": "-p",
    r"sshpass|mongo\w*|user(?:add|mod)|cqlsh|login": f"-p{_THEN}",
    r"(?:redis|valkey|keydb)-cli": f"(?:-a{_THEN}|auth )",
    r"vault": "(?:login|unseal) ",
    r"ldap[a-z]+": f"-w{_THEN}",
    r"sqlcmd|bcp|ipmitool|mosquitto_[ps]ub|(?:un)?zip|ssh-keygen": f"-[PN]{_THEN}",
    r"openssl": f"-[kK]{_GAP}",
    r"snmp[a-z]+": f"-[cA]{_THEN}",
    r"snmp[a-z]*": f"-X{_THEN}",
    r"curl|http|lftp|etcdctl": rf"(?:-[a-z]{{0,4}}[uUa]|--[a-z-]*user){_THEN}[^\s:,]{{0,99}}[:,]",
    r"smb[a-z]+|rpcclient|net": r"(?:-U|--user=) ?[^\s%]{1,100}%",
    r"sqlplus|rman|expdp|impdp": r"\w{1,100}/",
    r"htpasswd": r"-[a-zA-Z]{0,4}b[a-zA-Z]{0,4} (?:-\w+ ){0,4}\S+ \S+ ",
    r"rabbitmqctl": r"(?:add_user|change_password|authenticate_user) \S+ ",
}
_PROGRAM = re.compile(rf"[^\w.-](?:{'|'.join(_FLAGS)})(?={_GAP})", re.ASCII)
_COMMANDS = [
    re.compile(rf"(?:{programs})(?={_GAP})[^\n|]{{0,500}}?{_GAP}{flag}(?!-){_ARGUMENT}", re.ASCII)
    for programs, flag in _FLAGS.items()
]
_PIPED = re.compile(
    rf"(?:echo|printf) (?:-\w+ )?{_ARGUMENT}[\"']? ?\| ?(?:sudo )?"
    r"(?:chpasswd|sudo -s|passwd|cryptsetup|kinit|[^|\n]{0,100}--password-stdin)"
)
# In these places, what could be the next word of a sentence stays.
_PROTOCOL = re.compile(r"""\b(?:PASS|AUTH (?:PLAIN|LOGIN|default)|AUTH|Basic)"? "?([^\s"']+)""")
_DOUBTFUL = [
    (hint, re.compile(pattern + r"(?=\n|\Z| \()" * is_last, re.ASCII))
    for hint, pattern, is_last in (
        ("pass", r"pass(?:word|phrase)(?: [^\s:]{1,100}){0,6}?(?::| is| to) +([^\s/]\S*+)", True),
        (" is ", r"(?:secret|token)(?: \S{1,100}){1,3}? is ([^\s/]\S*+)", True),
        ("authorization", r"""authorization["']?[:=] ?[\["']{0,2}[a-z]+ ([^\s"'\]]+)""", False),
        ("credential", r"credentials? \w{1,30}[:/](\S+)", False),
        (
            "@",
            r"(?<![\w/:.@\[-])(?!mailto|sip)\w{1,30}[:/]([^\s/@:<]{6,100})@(?!sha\d)[\w/]",
            False,
        ),
    )
]
_INSERT = re.compile(r"insert into [^\s(]{1,100} ?\(([^()]{1,1000})\) ?values")
_LITERAL = re.compile(r"'((?:[^'\n]|'')*)'?")


def spans_in_context(text: str, lowered: str) -> Iterator[Span]:
    for hint, pattern in _CONTEXTS:
        if hint in lowered:
            yield from map(_last_group, pattern.finditer(lowered))
    for program in _PROGRAM.finditer(f" {text}"):
        found = (command.match(text, program.start()) for command in _COMMANDS)
        yield from map(_last_group, filter(None, found))
    if "|" in text:
        yield from map(_last_group, _PIPED.finditer(lowered))
    doubtful = [m for hint, place in _DOUBTFUL if hint in lowered for m in place.finditer(lowered)]
    if "PASS" in text or "AUTH" in text or "Basic " in text:
        doubtful += _PROTOCOL.finditer(text)
    for start, end in map(_last_group, doubtful):
        word = text[start:end]
        if not is_wording(word) and not (word.isupper() and word.isalpha() and len(word) < 12):
            yield start, end
    for insert in _INSERT.finditer(lowered) if "insert into" in lowered else ():
        if any(is_secret_name(column.strip(' "`')) for column in insert[1].split(",")):
            yield from map(_last_group, _LITERAL.finditer(lowered, insert.end()))
            break


def _last_group(match: re.Match[str]) -> Span:
    return match.span(match.lastindex or 0)
