"""The one kind of error that users are meant to see."""


class LogtopicsError(Exception):
    """A problem that the user can fix. Its text is one line: the cause, then the cure."""
