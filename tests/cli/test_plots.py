"""plot: each kind of figure in each format, its text, and what it refuses."""
import json
import re
import shutil
import struct
from unittest import mock
from xml.etree import ElementTree

import support

SVG = "{http://www.w3.org/2000/svg}"
TABLE = "let t = [{n = n, k = k, v = n^k, e = n / 9} for n in [1, 2, 4, 8] for k in 1..2]\n"
RESULTS = """import "channels"
let r = learn([Channels(H = h) for h in 2..3], oipol(), episodes = 40, runs = 3)
"""


@support.needs("gnuplot")
class Drawing(support.Case):
    def draw(self, arguments, before=TABLE):
        """The SVG's texts. Its source and posi's warnings are kept in `svg` and `warnings`."""
        code = f'{before}plot({arguments}, path = "f.svg")'
        self.warnings = self.posi("run", self.write("f.posi", code)).stderr
        self.svg = (self.folder / "f.svg").read_text(encoding="utf-8")
        self.places = {}
        for group in ElementTree.fromstring(self.svg).iter(SVG + "g"):
            place = re.match(r"translate\((.*?),(.*?)\)", group.get("transform", ""))
            for text in group.findall(SVG + "text") if place else []:
                self.places["".join(text.itertext()).strip()] = tuple(map(float, place.groups()))
        return set(self.places)

    def test_results_name_the_comparator_and_the_bands(self):
        self.assertLessEqual({"regret against the optimal policy", "episode", "95% CI, 3 runs",
                              "H = 2", "H = 3"}, {text.removeprefix("oipol, ")
                                                  for text in self.draw("r", RESULTS)})
        self.assertEqual(self.svg.count("fill-opacity = '0.200000'"), 2)
        self.assertLessEqual({"regret against the best single sub-state", "H", "oipol"},
                             self.draw('r, x = "H", y = "regret_fixed"', RESULTS))

    def test_groups_on_log_axes(self):
        self.assertLessEqual({"k = 1", "k = 2", "± e", "n", "v", "1", "10"},
                             self.draw('t, x = "n", y = "v", by = "k", error = "e", log = "xy"'))
        self.draw('[{x = x, y = 10^(4 * x)} for x in 1..4], log = "y"')
        heights = [self.places[f"10{power}"][1] for power in (4, 10, 16)]
        self.assertAlmostEqual(heights[1], (heights[0] + heights[2]) / 2, delta=0.2)

    def test_columns_are_chosen(self):
        self.assertLessEqual({"n", "k", "v", "e"}, self.draw('t, style = "points"'))
        self.assertEqual(self.warnings, "")
        self.assertIn("ch[2]", self.draw('[{ch = [i, -i]} for i in 1..3], y = "ch[2]"'))

    def test_the_legend_avoids_the_curves(self):
        def place(y, groups=2):
            self.draw(f'[{{x = x, g = g, y = {y}}} for x in 1..30 for g in 1..{groups}], by = "g"')
            return self.places["g = 1"]
        rising, falling, crowded = place("x + g"), place("g - x"), place("g", 16)
        self.assertLess(rising[0], 200)
        self.assertGreater(falling[0], 400)
        self.assertGreater(crowded[0], self.places["x"][0] + 200)

    def test_heat_maps(self):
        self.assertLessEqual({"n", "k", "v", "8", "60"}, self.draw('t, x = "n", y = "k", z = "v"'))
        self.draw("[[1, 2, 3], [4, 5, 6]]")
        self.assertLess(self.places["row"][0], self.places["column"][0])
        self.draw("[[i * j for i in 1..101] for j in 1..101], log = true")
        self.assertIn("<image", self.svg)

    def test_labels_stay_text(self):
        first = "\"' `id` $x_1^2 @m \\n {/x} 9% &<é>\\101"
        before = f"let s = {json.dumps(first + chr(10) + 'next', ensure_ascii=False)}\n"
        rows = '[{x = x, y = 1, g = s} for x in ["a", "b"]]'
        for arguments in ("[1], title = s", "[1], xlabel = s", "[1], ylabel = s",
                          "[[1]], zlabel = s", f'{rows}, by = "g"', "[{x = s, y = 1}]"):
            with self.subTest(arguments):
                self.assertLessEqual({first, "next"}, self.draw(arguments, before))

    def test_markup_and_long_labels_stay_text(self):
        for label in "]]]>> <![CDATA[x]]>", "&#x41; &#xZ &amp;", "\\U+0041", "a\uffffb", "é!1" * 900:
            self.write("label.json", json.dumps(label))
            places = ["[1], title = s", "[[1]], zlabel = s", '[{y = 1, g = s}], y = "y", by = "g"']
            for arguments in places + ["[{x = s, y = 1}]"] if len(label) < 40 else places[:1]:
                with self.subTest(label=label[:40], arguments=arguments):
                    texts = self.draw(arguments, 'let s = load("label.json")\n')
                    self.assertIn(label.replace("\uffff", " "),
                                  {text.replace("\u2060", "") for text in texts})

    def test_many_curves_and_ticks(self):
        # This gnuplot keeps the script, whose lines must be short enough for version 6.0.
        self.write("bin/gnuplot", f'#!/bin/sh\ncp script "{self.folder}"\n'
                                  f'exec "{shutil.which("gnuplot")}" "$@"\n').chmod(0o755)
        rows = "let t = [{x = x, g = g, y = g * x, e = 1} for x in 1..3 for g in 1..35]\n"
        names = [f"({i}, {'-' * 20})" for i in range(30)]
        for arguments, texts in [
                ('t, x = "x", y = "y", by = "g", error = "e"', {f"g = {g}" for g in range(1, 36)}),
                (f"[{{x = x, y = 1}} for x in {json.dumps(names)}], width = 12", set(names))]:
            with mock.patch.dict(support.ENV, PATH=f"{self.folder}/bin:{support.ENV['PATH']}"):
                self.assertLessEqual(texts, self.draw(arguments, rows))
            self.assertLess(max(map(len, (self.folder / "script").read_bytes().splitlines())), 1000)
            self.assertEqual(self.warnings, "")

    def test_a_long_tick_is_shortened_between_characters(self):
        self.assertIn("é" * 22 + "…", self.draw(f'[{{x = "{"é" * 40}", y = 1}}]'))

    def test_what_is_left_out_is_reported(self):
        for arguments, words in [('[1, 0, 3], log = "y"', "leaving out 1 of 3 points"),
                                 ("[1, inf, 1e308, -1e308]", "leaving out 3 of 4 points"),
                                 ('[1e-300, 1, 1e300], log = "y"', "leaving out 2 of 3 points"),
                                 ('t, x = "n", y = "v"', "the same x"),
                                 ('[{g = g, y = 1} for g in 1..36], by = "g", y = "y"', "legend"),
                                 (f'[{{g = format("{"a" * 40}{{}}", g), y = 1}} for g in 1..20], '
                                  'by = "g", y = "y"', "larger height")]:
            with self.subTest(arguments):
                self.draw(arguments)
                self.assertIn(words, self.warnings)

    def test_degenerate_ranges(self):
        for arguments, tick in [("[5]", "5"), ("[0, 0]", "0"), ("[1e-320, 2e-320]", "0"),
                                ("[[1, 1]]", "1"), ("[3e18, 5e18]", "4×1018"),
                                ('[{y = 2, e = inf}], y = "y", error = "e", log = "y"', "2")]:
            with self.subTest(arguments):
                self.assertIn(tick, self.draw(arguments))

    def test_png_and_pdf_have_the_asked_size(self):
        self.posi("-e", TABLE + """for s in ["png", "pdf"] {
            plot(t, format("a.{}", s), x = "n", y = "v", by = "k", error = "e", width = 3.5)
            plot(t, format("b.{}", s), x = "n", y = "k", z = "v") }""")
        for name, size in (("a.png", (1050, 1200)), ("b.png", (1800, 1200))):
            self.assertEqual(struct.unpack(">II", (self.folder / name).read_bytes()[16:24]), size)
        for name in ("a.pdf", "b.pdf"):
            self.assertRegex((self.folder / name).read_bytes(), rb"(?s)^%PDF.*%%EOF")

    def test_the_terminal(self):
        def shown(arguments):
            return self.posi("-e", f"{TABLE}plot({arguments})").stdout
        text = shown('t, x = "n", y = "v", by = "k", title = "é `x`_1"')
        self.assertRegex(text, r"(?s)é `x`_1.*\*A\*+ k = 1.*#B#+ k = 2")
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        self.assertRegex(shown("[[0.25, 0.75], [1, 0]]"), r"(?s)0\.25 +0\.75.* 1 +0 ")
        self.assertRegex(shown("[1..10]"), r"(?s)9 for 10.*0 +1 +2 +3 +4 +5 +6 +7 +8 +9")
        done = self.posi("-e", "plot([1, 2])", "--json")
        self.assertNotIn("+--", done.stdout)
        self.assertIn("+--", done.stderr)


class Refusals(support.Case):
    def test_bad_arguments(self):
        for arguments, words in [
                ('t, "f.jpg"', ".svg, .pdf or .png"), ("[]", "a table"), ("3", "a table"),
                ('t, x = "nn"', "no column `nn`"), ("t, x = 1", "in quotes"),
                ('t, z = "v"', "x, y and z"), ('t, x = "k", y = "k", z = "v"', "two rows"),
                ('t, y = ["v", "k"], error = "e"', "one column"), ('t, log = "w"', '"xy"'),
                ('t, log = "z"', "axis of numbers"), ('t, style = "bars"', '"points"'),
                ('[{x = 1, y = "a"}], y = "y"', "in row 1"), ('[{x = "a"}]', "no column of num"),
                ("[{x = 1}, 2]", "row 2"), ('[1], x = "n"', "only a table"),
                ('[0, -1], log = "y"', "nothing to draw"), ("t, width = 1", "width")]:
            with self.subTest(arguments):
                self.fails(f"{TABLE}plot({arguments})", words)
        self.fails('plot([{g = g, y = 1} for g in 1..101], by = "g", y = "y")', "limit", status=3)

    def test_without_gnuplot_the_results_are_kept(self):
        code = RESULTS + 'if r != none { plot(r, "f.svg") }'
        done = self.posi("run", self.write("f.posi", code), status=2,
                         env={"PATH": str(self.folder)})
        self.assertRegex(done.stderr, r"(?s)package gnuplot.*the results were.*oipol")
        self.assertFalse((self.folder / "f.svg").exists())
