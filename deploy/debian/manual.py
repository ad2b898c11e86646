"""Prints the manual page, from the commands' own help."""

from importlib.metadata import metadata

import click

from logtopics.cli.main import logtopics

FILES = {
    "/etc/logtopics/logtopics.toml": "The service's settings, each with its explanation.",
    "/var/lib/logtopics": "The service's state. Root and the group logtopics may query it.",
    "/usr/share/logtopics": "Rules for Prometheus and Alertmanager, and a dashboard for Grafana.",
    "/usr/share/doc/logtopics": "The whole manual.",
}


def verbatim(text: str) -> str:
    lines = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").splitlines()
    return "\n".join([".nf", *(rf"\&{line}" for line in lines), ".fi"])


def main() -> None:
    about, top = (
        metadata("logtopics"),
        click.Context(logtopics, None, "logtopics", terminal_width=72),
    )
    print(f'.TH LOGTOPICS 1 "" "logtopics {about["Version"]}"')
    print(f".SH NAME\nlogtopics \\- {about['Summary']}")
    print(f".SH SYNOPSIS\n{verbatim(logtopics.get_help(top))}\n.SH COMMANDS")
    for name in logtopics.list_commands(top):
        command = logtopics.get_command(top, name)
        print(f".SS {name}\n{verbatim(command.get_help(click.Context(command, top, name)))}")
    print(".SH FILES", *(f".TP\n.I {path}\n{text}" for path, text in FILES.items()), sep="\n")


if __name__ == "__main__":
    main()
