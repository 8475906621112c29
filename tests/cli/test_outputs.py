"""Files that posi writes: what is checked before the work, and what a replaced file keeps."""
import os
import resource
import signal
import stat

import support

# The work prints, so an empty standard output shows that it never began.
WORK = 'print("work"); let r = [{x = draw(uniform(1..9)), y = 1}]\n'
MODEL = ('model M { print("work"); horizon 2; state x : bool; start x ~ bernoulli(0.5)\n'
         "next x ~ x; action a : bool; reward a == x }")
LEARN = ["learn", "m.posi", "--learner", "random()", "--episodes", 2]


class BeforeTheWork(support.Case):
    def setUp(self):
        super().setUp()
        self.write("m.posi", MODEL)
        self.write("locked.json", "1").chmod(0o444)
        (self.folder / "folder.json").mkdir()
        (self.folder / "loop.json").symlink_to("loop.json")
        (self.folder / "astray.json").symlink_to("nowhere/r.json")

    def refused(self, words, *arguments, **options):
        done = self.posi(*arguments, status=2, **options)
        self.assertIn(words, done.stderr)
        self.assertEqual(done.stdout, "")

    def test_paths(self):
        for path, words in [("nowhere/r.json", "no folder nowhere"), ("astray.json", "no folder"),
                            ("locked.json", "read-only"), ("folder.json", "not a plain file"),
                            ("loop.json", "symbolic links"), ("n" * 300 + ".json", "too long"),
                            ("r.jsn", "r.jsn")]:
            self.refused(words, "-e", f'{WORK}save(r, "{path}")')
            self.refused(words, "convert", "m.posi", path)
            for command in ["solve", "m.posi"], ["check", "m.posi"], ["simulate", "m.posi"], LEARN:
                self.refused(words, *command, "-o", path)

    def test_a_suffix_that_does_not_suit_the_result(self):
        self.refused("saved as .json", "solve", "m.posi", "-o", "p.csv")
        self.refused("name for a model", *LEARN, "-o", "r.pomdp")

    def test_plots(self):
        bare = {"PATH": str(self.folder)}
        for path, words in [("f.jpg", ".svg, .pdf or .png"), ("nowhere/f.svg", "no folder"),
                            ("f.svg", "package gnuplot")]:
            self.refused(words, *LEARN, "--plot", path, env=bare)
            self.refused(words, "-e", f'{WORK}plot(r, x = "x", path = "{path}")', env=bare)
        self.refused("package gnuplot", "-e", WORK + "plot(r)", env=bare)
        self.refused("did you mean 'title'", "-e", WORK + 'plot(r, titel = "r")')

    def test_paths_that_a_script_computes(self):
        for code in ['let to = "no"; to = concat(to, "/r.csv"); save(r, to)',
                     'let paths = {table = ["no/r.csv"]}; save(path = paths.table[1], x = r)',
                     'for g in linspace(0, 1, 3) { save(r, format("{}/r.csv", g)) }',
                     'for d in [".", ".", "no"] { save(r, join([d, "r.csv"], "/")) }',
                     'fn keep(x, name = "no/r") { save(x, concat(name, ".csv")) }; keep(r)',
                     'fn at(n) = if n > 1 then "no/r.csv" else "r.csv"; save(r, at(1 + 1))',
                     'param keep = true; if keep and not false { save(r, "no/r.csv") }',
                     'for i in 1..10_000 { let j = i }; let s = save; s(r, "no/r.csv")',
                     'let i = 0; while i < 3 { save(r, "no/r.csv"); i = i + 1 }']:
            self.refused("no folder", "-e", WORK + code)
        self.refused("no folder", "-e", WORK + 'param to = "r.csv"; save(r, to)',
                     "--set", 'to="no/r.csv"')

    def test_sweeps(self):
        for code in ['for L in [psrl(), oipol()] { save(r, "no/r.csv") }',
                     'let ls = [psrl(), 1]; for L in ls { plot(r, "no/r.svg") }',
                     'for g in range(0.1, 0.9, step = 0.4) { save(r, "no/r.csv") }',
                     'set S = {a, no}; for s in S { if s != a { save(r, concat(s, "/r.csv")) } }',
                     'for g in [i / 10 for i in 1..3 if i > 1] { save(r, format("{}/r.csv", g)) }',
                     'let done = [save(r, format("{}/r.csv", g)) for g in 1..3]',
                     'param H = 3; save(r, format("{}/r.csv", -H + 2^H^2))',
                     'let xs = [i for i in 1..99 for k in 1..99]; for i in 1..2 { save(r, "no/r.csv") }',
                     'save(r, format("no/{:.2f}/r.csv", r[1].x))']:
            self.refused("no folder", "-e", WORK + code)
        self.refused("names none", "-e", WORK + 'save(r, format("r{}.cvs", r[1].x))')
        self.refused(".pdf or", "-e", WORK + 'let p = concat(json(r), ".jpg"); plot(r, p)')

    def test_what_is_partly_known_refuses_nothing_that_succeeds(self):
        for code in ['save(r, format("{}/r.csv", split(". .")[1]))',
                     'save(r, format("r.{}", split("csv")[1]))',
                     'save(r, concat("r.c", split("sv")[1]))',
                     'save(r, concat("folder", split(".json")[1], "/r.csv"))',
                     'if format("{}", r[1].y) != "1" { save(r, to) }',
                     'if [format("{}", r[1].y)] != ["1"] { save(r, to) }',
                     'if len(format("{}", r[1].y * 10)) != 2 { save(r, to) }',
                     "if [[r[1].y]] != [[1]] or [r[1].y][1] == none { save(r, to) }",
                     "for y in [r[1].y] { if y == none { save(r, to) } }",
                     "let done = [save(r, to) for i in 1..3 if r[1].y == 2]",
                     "for g in range(1, 0) { save(r, to) }", "if 2^3^2 == 64 { save(r, to) }",
                     'save(r, "….csv")']:
            done = self.posi("-e", WORK + 'let to = "no/r.csv"\n' + code)
            self.assertEqual((done.stdout, done.stderr), ("work\n", ""))

    def test_scripts_that_succeed_are_left_alone(self):
        bad = 'let to = "no/r.csv"\n'
        for code in ["if r[1].y == 2 { save(r, to) }", "if false { save(r, to) }",
                     "fn never() { save(r, to) }", "for i in 1..0 { save(r, to) }",
                     "for row in [q for q in r if q.y == 2] { save(r, to) }",
                     "while r[1].y == 2 { plot(r, to) }", "let x = r[1].y == 1 or save(r, to)",
                     "fn f() { if r[1].y == 1 { return }; save(r, to) }; f()",
                     "fn f() { for row in r { return }; save(r, to) }; f()",
                     'if r[1].y == 1 { to = "r.csv" }; save(r, to)',
                     'for i in 1..500 { if i == 400 { to = "r.csv" } }; save(r, to)',
                     'let ps = [to]; ps[1] = "r.csv"; save(r, ps[1])',
                     'fn f(p = to) { save(r, p) }; f(format("{}.csv", r[1].y))',
                     'set Names = {to}; save(r, concat(to, ".csv"))',
                     "fn save(x, path) = 0; save(r, to)", "model N { save(r, to) }"]:
            done = self.posi("-e", WORK + bad + code)
            self.assertEqual((done.stdout, done.stderr), ("work\n", ""))
        self.posi("-e", WORK + 'let ok = "r.csv"; param to = "no/r.csv"; save(r, to)',
                  "--set", "to=ok")

    def test_nothing_happens_twice(self):
        code = 'fn name() { print(draw(uniform(1..999))); return "r.csv" }; '
        self.assertEqual(self.posi("-e", code + "save([1], name())").stdout,
                         self.posi("-e", code + "name()").stdout)

    def test_a_folder_that_the_checkpoint_makes(self):
        self.posi(*LEARN, "--checkpoint", "a/runs", "-o", "a/r.json")
        self.posi("-e", 'import "m"; save(learn(M, random(), episodes = 2), "b/r.json")',
                  "--checkpoint", "b")
        self.refused("no folder", *LEARN, "--checkpoint", "cc", "-o", "c/r.json")


class Replacing(support.Case):
    WRITERS = {"csv": "save([1], path)", "json": "save({a = 1}, path)", "pomdp": "save(M, path)",
               "policy.json": "save(solve(M).policy, path)",
               **({"svg": "plot([1, 2], path)"} if support.has("gnuplot") else {})}

    def run_writer(self, suffix, name, **options):
        """The path is not known ahead, so it is the writer that is tested."""
        code = f'{MODEL}\nlet path = split("{name}.{suffix}")[1]\n{self.WRITERS[suffix]}'
        return self.posi("-e", code, **options)

    def test_links_and_modes_stay(self):
        for suffix in self.WRITERS:
            for mode in 0o600, 0o666, 0o750:
                target = self.write(f"store/real{mode}.{suffix}", "old")
                target.chmod(mode)
                links = [self.folder / f"{name}{mode}.{suffix}" for name in ("store/near", "far")]
                links[0].symlink_to(target.name)
                links[1].symlink_to(links[0])
                self.run_writer(suffix, f"far{mode}")
                self.assertTrue(all(link.is_symlink() for link in links))
                self.assertNotEqual(target.read_text(), "old")
                self.assertEqual(stat.S_IMODE(target.stat().st_mode), mode)

    def test_a_new_file(self):
        (self.folder / "link.csv").symlink_to("new.csv")
        self.run_writer("csv", "link", umask=0o027)
        self.assertEqual(stat.S_IMODE((self.folder / "new.csv").stat().st_mode), 0o640)
        self.run_writer("csv", "n" * 250)

    def test_a_read_only_file(self):
        for suffix in self.WRITERS:
            target = self.write(f"kept.{suffix}", "old")
            target.chmod(0o444)
            self.assertIn("read-only", self.run_writer(suffix, "kept", status=2).stderr)
            self.assertEqual(target.read_text(), "old")

    def test_a_write_that_fails_halfway(self):
        def cap():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        target = self.write("r.csv", "old")
        done = self.posi("-e", 'save(1..9999, "r.csv")', status=2, preexec_fn=cap)
        self.assertIn("cannot write r.csv: File too large", done.stderr)
        self.assertEqual((os.listdir(self.folder), target.read_text()), (["r.csv"], "old"))


class ReadingBack(support.Case):
    def test_json_past_the_size_limit(self):
        target = self.write("r.json", "1")
        self.fails('let text = join(repeat("x", 2^16)); save(repeat(text, 2^12), "r.json")',
                   "256 MiB", "in parts", status=3)
        self.assertEqual(target.read_text(), "1")

    def test_json_past_the_limit_on_nesting(self):
        self.fails('let x = {1: 1}; for i in 1..999 { x = [x] }; save(x, "r.json")', "reads back",
                   status=3)

    def test_json_and_the_memory_limit(self):
        code = 'let xs = sqrt(1..100_000); save(xs, "r.json"); assert load("r.json") == xs'
        self.assertEqual(self.posi("-e", code, "--memory", "20M").stderr, "")
        done = self.posi("-e", 'save(1..500_000, "r.json")', "--memory", "20M")
        self.posi("-e", 'load("r.json")', "--memory", "20M", status=3)
        self.posi("-e", 'assert len(load("r.json")) == 500_000',
                  "--memory", done.stderr.split("needs --memory ")[1].strip())
