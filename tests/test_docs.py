"""Every relative link, anchor and picture in the Markdown files resolves."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("addon", "docs", "model", "scripts", "server", "tests")
PAGES = sorted([*ROOT.glob("*.md"), *(page for folder in FOLDERS for page in (ROOT / folder).rglob("*.md"))])


def read_prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def find_anchors(page):
    """As GitHub makes them from headings, where a repeated one gets a number."""
    headings = re.findall(r"^#+ (.+)$", read_prose(page), flags=re.MULTILINE)
    slugs = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{slug}-{number}" if number else slug for slug, count in slugs.items() for number in range(count)}


def find_links(page):
    """The file and the anchor of each relative link or picture."""
    addresses = map(urlsplit, re.findall(r"\]\(([^)\s]+)[^)]*\)", re.sub(r"`[^`]*`", "", read_prose(page))))
    return [
        ((page.parent / unquote(address.path)).resolve() if address.path else page, address.fragment)
        for address in addresses
        if not address.scheme
    ]


def find_broken_links(page, root=ROOT):
    """A file outside the repository is missing for most readers, so it counts as broken."""
    return [
        (file, anchor)
        for file, anchor in find_links(page)
        if not (file.exists() and file.is_relative_to(root)) or (anchor and anchor not in find_anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_resolve(page):
    assert find_broken_links(page) == []


def test_every_page_and_picture_of_the_manual_is_linked():
    linked = {file for page in PAGES for file, _ in find_links(page) if file != page}
    manual = {file for file in (ROOT / "docs").rglob("*") if file.suffix in {".md", ".png", ".gif"}}
    assert manual - linked == set()


def test_broken_links_are_found(tmp_path):
    page = tmp_path.resolve() / "page.md"
    page.write_text(
        "# A `good` heading\n[a](#a-good-heading) [b](https://example.com) `[c](code.md)`\n"
        "```sh\n# comment\n```\n[d](page.md#comment) ![e](lost.png) [f](..)\n"
    )
    expected = [(page, "comment"), (page.with_name("lost.png"), ""), (page.parents[1], "")]
    assert find_broken_links(page, root=page.parent) == expected
