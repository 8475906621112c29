"""Results say what regret is measured against: in fields, in print, in plots and in old files."""
import json

import support

FAULTS = support.TOP / "tests/faults"
NAMES = ["optimum", "lower bound", "simulated lower bound"]


class Comparators(support.Case):
    def setUp(self):
        super().setUp()
        for name in ["bounded.posi", "results_version_1.json"]:
            self.write(name, (FAULTS / name).read_bytes())

    def evaluate(self, expression):
        return json.loads(self.posi("-e", f"print(json({expression}))").stdout)

    def test_each_is_named(self):
        self.posi("-e", """import "bounded"
            save([learn(Crowd(3, 2), oipol(), episodes = 9, runs = 100),
                  learn(Crowd(30, 5), oipol(), episodes = 9),
                  learn(Ring, random(), episodes = 9, runs = 2)], "r.json")""")
        results = self.evaluate('load("r.json")')
        self.assertEqual([(r["comparator"], r["optimum"]["exact"], r["optimum"]["simulated"],
                           r["gap_exact"], r["gap_simulated"]) for r in results],
                         [(NAMES[0], True, False, True, False),
                          (NAMES[1], False, False, False, False),
                          (NAMES[2], False, True, False, True)])
        self.assertEqual([r["comparator"] for r in self.evaluate('summary(load("r.json"))')], NAMES)

        exact, sure, simulated, mixed = (self.posi("-e", f'print(load("r.json")[{which}])').stdout
                                         for which in ["1", "2", "3", "1..3"])
        self.assertIn("regret is against the optimal value", exact)
        self.assertIn("regret is against the lower bound", sure)
        self.assertIn("regret is against the simulated lower bound", simulated)
        self.assertRegex(mixed, r"(?m)^random +Ring .* simulated lower bound ")
        for words, shown in [("understate", [False, True, True]),
                             ("99.9% confidence", [False, False, True]),
                             ("gap is estimated", [False, False, True]),
                             ("cover less than 95%", [False, False, True])]:
            self.assertEqual([words in text for text in (exact, sure, simulated)], shown, words)

    def test_a_checkpoint_remembers_that_a_bound_was_simulated(self):
        code = 'import "bounded"\nprint(learn(Ring, random(), episodes = 2).comparator)'
        for _ in range(2):
            self.assertEqual(self.posi("-e", code, "--checkpoint", "store").stdout, NAMES[2] + "\n")

    @support.needs("gnuplot")
    def test_plots_name_it(self):
        old = 'load("results_version_1.json")'
        ring = "learn(Ring, random(), episodes = 9)"
        for data, label in [(f"{old}[1..2]", "regret against the optimum's lower bound"),
                            (ring, "regret against a simulated lower bound"),
                            (f'{ring}, x = "n", y = "gap"', "gap against a simulated lower bound")]:
            self.posi("-e", f'import "bounded"\nplot({data}, path = "f.svg")')
            self.assertIn(label, (self.folder / "f.svg").read_text(encoding="utf-8"))

    def test_version_1_is_migrated(self):
        old = json.loads((FAULTS / "results_version_1.json").read_text())
        self.assertEqual(old["version"], 1)
        self.assertEqual([r["gap_exact"] for r in old["results"]], [True, True, False])
        self.posi("-e", """import "bounded"
            let results = load("results_version_1.json")
            let first = results[1]
            let earned = evaluate(Crowd(3, 2), first.policy).value
            assert abs(first.optimum.lower - earned - first.gap) < 1e-12
            assert "switches" in keys(summary(first)[1])
            save(results, "new.json")""")
        new = json.loads((self.folder / "new.json").read_text())
        self.assertEqual(new["version"], 2)
        self.assertEqual([(r.pop("comparator"), r["optimum"].pop("simulated"), r.pop("gap_exact"),
                           r.pop("gap_simulated")) for r in new["results"]],
                         [(NAMES[0], False, True, False), (NAMES[1], None, False, False),
                          (NAMES[1], None, False, True)])
        for before, after in zip(old["results"], new["results"], strict=True):
            self.assertEqual(after, {key: after[key] if key == "policy" else before[key]
                                     for key in before if key != "gap_exact"})
