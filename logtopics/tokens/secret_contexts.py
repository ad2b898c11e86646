"""Secrets known by where they stand: in an address, a header, a statement or a command line."""

import re
from collections.abc import Iterator

from logtopics.sieve import Sieve
from logtopics.tokens.secret_keys import is_secret_name, is_wording
from logtopics.tokens.shapes import Span

_ARGUMENT = r"""(?:'([^'\n]*)|\\?"([^"\n]*?)(?=\\?"|\n|\Z)|(\S+))"""

_FOREIGN = "kennwort|wachtwoord|senha|mot de passe|contraseña|пароль|Пароль|密码|パスワード"
_FOREIGN += "|" + _FOREIGN.encode().decode("latin-1")  # as the scanner reads bytes

# All are matched in lower case.
_CONTEXTS = [
    re.compile(pattern, re.ASCII | re.DOTALL)
    for pattern in (
        # A password may hold "/" or "@". A port, or a path with "@" in it, is none.
        r"""://([^\s/:]{0,100}:(?!\d{2,5}/[^\s@]{0,100}/|\d{2,5}/[^\s@]{0,100}@\w+\.[a-z])(?:[^\s/]{0,500}|[^\s"'@]{0,100}))@""",
        r"://([^\s/@:]{16,500})@",
        r"%3a%2f%2f([\w.-]{0,100}%3a[\w.%-]{1,200}?)%40",
        r"\w:(\S{1,100})@(?:tcp|unix)\(",
        r"jdbc:oracle:\w{1,10}:\w{1,100}/(\S{1,100})@",
        r"""cookie["']?: ?\[?([\w.-]{1,100}=[^"'\n]*)""",
        r"""[?&](?:key|sig|code|ticket|session|sid|auth)=([^\s"'&]+)""",
        r"""authorization: digest ([^\n]+)""",
        r"bearer +(?!token|auth)([\w.~+/=-]{6,})",
        rf"identified (?:with \S{{1,40}} (?:by|as)|by(?: password)?) {_ARGUMENT}",
        rf"set password for \S{{1,200}} ?= ?(?:password\()?{_ARGUMENT}",
        r"begin [a-z ]{0,20}private key(?: block)?-----(.+?)(?=-----end|\Z)",
        r"(?:/(?:incoming)?webhook\w{0,2}|hooks\.[\w.]{1,30}/\w{1,20})/([\w/@-]{16,})",
        r"/hooks/([a-z\d]{20,})",
        r"/services/t\w{7,12}/b\w{7,12}/(\w+)",
        *(rf"{word} ?(?:[:=]|\uff1a|\xef\xbc\x9a) *(\S+)" for word in {*_FOREIGN.split("|")}),
        r'"auth" "[^"\n]{0,100}" "([^"\n]+)',
        rf"convertto-securestring (?:-string )?(?!-){_ARGUMENT}",
        r"/bot\d{5,12}:([\w-]{20,})",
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
    r"net1?|net\.exe": r"user \S+ (?!/)",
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
_PROTOCOL = re.compile(
    r"""(?:\b(?:PASS|AUTH (?:PLAIN|LOGIN|default)|AUTH|Basic)|\d\w{0,20} LOGIN \S{1,100})"""
    r""""? "?([^\s"']+)"""
)
_AT_END = r"(?=\n|\Z| \()"
_DOUBTFUL = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"pass(?:word|phrase)(?: [^\s:]{1,100}){0,6}?(?::| is| to) +([^\s/]\S*+)" + _AT_END,
        r"(?:secret|token)(?: \S{1,100}){1,3}? is ([^\s/]\S*+)" + _AT_END,
        r"""authorization["']?[:=] ?[\["']{0,2}[a-z]+ ([^\s"'\]]+)""",
        r"credentials? \w{1,30}[:/](\S+)",
        r"(?<![\w/:.@\[-])(?!mailto|sip)\w{1,30}[:/]([^\s/@:<]{6,100})@(?!sha\d)[\w/]",
    )
]
_INSERT = re.compile(r"insert into [^\s(]{1,100} ?\(([^()]{1,1000})\) ?values")
_LITERAL = re.compile(r"'((?:[^'\n]|'')*)'?")
_IN_LOWERED, _IN_TEXT = Sieve(*_CONTEXTS, _PIPED, *_DOUBTFUL, _INSERT), Sieve(*_COMMANDS, _PROTOCOL)


def spans_in_context(text: str, lowered: str) -> Iterator[Span]:
    for pattern in _IN_LOWERED.passing(lowered):
        if pattern is _INSERT:
            yield from _inserted(lowered)
        else:
            spans = map(_last_group, pattern.finditer(lowered))
            yield from _unless_wording(text, spans) if pattern in _DOUBTFUL else spans
    for pattern in _IN_TEXT.passing(text):
        if pattern is _PROTOCOL:
            yield from _unless_wording(text, map(_last_group, pattern.finditer(text)))
        else:
            found = (pattern.match(text, at.start()) for at in _PROGRAM.finditer(f" {text}"))
            yield from map(_last_group, filter(None, found))


def _unless_wording(text: str, spans: Iterator[Span]) -> Iterator[Span]:
    for start, end in spans:
        word = text[start:end]
        if not is_wording(word) and not (word.isupper() and word.isalpha() and len(word) < 12):
            yield start, end


def _inserted(lowered: str) -> Iterator[Span]:
    for insert in _INSERT.finditer(lowered):
        if any(is_secret_name(column.strip(' "`')) for column in insert[1].split(",")):
            yield from map(_last_group, _LITERAL.finditer(lowered, insert.end()))
            break


def _last_group(match: re.Match[str]) -> Span:
    return match.span(match.lastindex or 0)
