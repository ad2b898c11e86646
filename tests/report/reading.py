"""What the tests read off a report."""

import re

from tests.queries.asking import run


def numbers(texts):
    return [int(re.search(r"[\d,]+", text)[0].replace(",", "")) for text in texts]


def messages(page):
    return numbers(page.texts("#figures dd"))[1]


def rows(page):
    return list(
        zip(page.texts("#clusters .what"), numbers(page.texts("#clusters .count")), strict=True)
    )


def bars_of(page, selector):
    """For each chart, where its bars begin, in thousandths of its width."""
    paths = page.each(selector, "[...node.children].map((path) => path.getAttribute('d')).join()")
    return [sorted({float(x) for x in re.findall(r"M([\d.]+)", path)}) for path in paths]


def open_report(browser, folder, *arguments, **env):
    run("report", *arguments, "--output", folder / "report.html", **env)
    browser.open(folder / "report.html")
