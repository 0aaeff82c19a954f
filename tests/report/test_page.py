"""The page, as a real browser builds and paints it."""

import html.parser
import shutil
import subprocess
import unittest
import zlib

import runs

BROWSER = next(filter(shutil.which, ("chromium", "chromium-browser", "google-chrome")), None)
SECTIONS = [
    "Summary",
    "Priorities",
    "SIMD",
    "Memory layout",
    "Numerical stability",
    "Parallelisation",
]


class Document(html.parser.HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.elements, self.open, self.texts, self.misnested = [], [], [], []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        if tag not in ("meta", "br"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        if self.open.pop() != tag:
            self.misnested.append(tag)

    def handle_data(self, data):
        self.texts.append((self.open[-1] if self.open else None, data))


def browse(page, *options):
    # Chromium's sandbox does not start as root, nor in most containers.
    command = [
        BROWSER,
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
    ]
    command += [f"--user-data-dir={runs.FOLDER}/browser", *options, page.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout


def first_pixel(png):
    """No filter changes an image's first pixel."""
    data = png[png.index(b"IDAT") + 4 :]
    return zlib.decompressobj().decompress(data, 4)[1:]


class Page(unittest.TestCase):
    def test_pages_are_well_nested_and_refer_to_nothing_outside(self):
        for run in (runs.untimed(), runs.plain(), runs.explored()):
            page = Document(run.page.read_text())
            self.assertEqual(page.misnested + page.open, [])
            anchors = {f"#{attributes.get('id')}" for _, attributes in page.elements}
            for tag, attributes in page.elements:
                self.assertNotIn(tag, ("script", "img", "link", "iframe"))
                self.assertIn(attributes.get("href", "#v1"), anchors)
                self.assertNotRegex(" ".join(filter(None, attributes.values())), r"\b(nan|inf)\b")

    def test_users_text_stays_text(self):
        texts = Document(runs.untimed().page.read_text()).texts
        self.assertIn(("pre", runs.SPECS["layer.yaml"]), texts)
        self.assertIn(("summary", "<i>flip.yaml"), texts)
        self.assertIn(("td", runs.MARKUP), Document(runs.plain().page.read_text()).texts)

    def test_fixed_sizes_and_tiny_shares_are_put_in_words(self):
        texts = Document(runs.total().page.read_text()).texts
        self.assertIn(("small", "at the fixed sizes"), texts)
        self.assertIn(("td", "under 0.01%"), texts)

    @unittest.skipUnless(BROWSER, "needs chromium")
    def test_a_browser_finds_every_section_and_plot(self):
        page = Document(browse(runs.explored().page, "--dump-dom"))
        self.assertEqual([text for tag, text in page.texts if tag == "h4"][:6], SECTIONS)
        plots = {attributes["aria-label"] for tag, attributes in page.elements if tag == "svg"}
        self.assertLessEqual({"Roofline", "The search's progress"}, plots)

    @unittest.skipUnless(BROWSER, "needs chromium")
    def test_a_browser_paints_it_light_and_dark(self):
        for scheme, is_light in ((1, True), (0, False)):
            picture = runs.FOLDER / f"scheme{scheme}.png"
            setting = f"--blink-settings=preferredColorScheme={scheme}"
            browse(runs.explored().page, setting, f"--screenshot={picture}")
            self.assertEqual(min(first_pixel(picture.read_bytes())) > 128, is_light)
