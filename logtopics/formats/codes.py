"""The codes in which the formats tell the scanner's kernels what to do."""

MAX_VALUES = 63  # values of a line that a form can point at
ID_LENGTH = 8  # from here on, capitals and digits are an id and no name
NO_ZONE = 1 << 20

# An envelope made by a rewrite: MARK fields MARK time MARK body, with FIELD between fields.
MARK, FIELD, LINE_BREAK = 0x1E, 0x1F, 0x1D

# What a transport put in front of a line. DOUBTFUL looks like syslog, but applications write
# its time too.
BARE, SYSLOG_3164, SYSLOG_3339, DOUBTFUL, CONTAINER, REWRITTEN = range(6)

# What a key of a structured message holds. JOURNAL's keys tell that the journal wrote it.
HOST, PROGRAM, UNIT, LEVEL, TIME, MESSAGE, TRACE, STREAM, JOURNAL, OUTCOME = range(1, 11)
DEEP_OUTCOMES = 2  # the first keys of OUTCOME, which count even in an object's object's object

# What a line can be in a multi-line message. These are stored, so new ones go last.
(
    PLAIN,
    IGNORED,  # not part of any message
    FORCED_START,  # by the source's multiline_start
    FORCED_PART,
    EMPTY,  # a header and nothing else
    INDENTED,
    EXCEPTION,
    FRAME,  # continues whatever came before it, and opens a trace
    CAUSE,
    NAME,  # could name a Python exception
    ASIDE,  # continues a trace, or a title
    PYTHON_START,
    PYTHON_CHAIN,
    GO_PANIC,
    GO_ROUTINE,
    GO_FRAME,
    HEADLESS,  # plain, but with no header of any kind
    INDENTED_EXCEPTION,
    TITLE,  # the next line has the rest of its text
    PRELUDE,  # one of the next few lines has its text
) = range(20)

# A date that the kernel cannot finish is a day that no log has. One without a year is in
# YEARLESS, a leap year. Three numbers of unknown order are the digits OAABBCCCC, where O is
# the order to assume, counted from 1.
YEARLESS = 1904
UNORDERED = 10**8
MONTH_FIRST, DAY_FIRST, YEAR_FIRST = range(1, 4)


def pack_layout(codes: str) -> int:
    """Up to eight codes for the parts of a time, the first one lowest.

    Y is the year, y its last two digits, m the month, b its name, d the day, H, M and S the clock,
    and E seconds since 1970. A digit is three numbers of unknown order, and the order to assume.
    P puts the clock in the afternoon, and A in the morning.
    """
    return int.from_bytes(codes.encode(), "little")


ISO, SYSLOG, EPOCH = pack_layout("YmdHMS"), pack_layout("bdHMS"), pack_layout("E")
DAY_AND_NAME = pack_layout("dbYHMS")
