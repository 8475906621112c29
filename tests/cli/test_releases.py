"""What each release in tests/releases saved or compiled must work with this build."""
import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import support

FIRST = support.TOP / "tests/releases/0ff4beb"


class FirstRelease(support.Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(FIRST, self.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        (self.folder / "checkpoint").chmod(0o700)
        self.folder.chmod(0o700)

    def read(self, name):
        return json.loads((self.folder / name).read_text())

    def ask(self, expression, *options):
        done = self.posi("-e", f'import "models"\nprint(json({expression}))', *options)
        self.assertEqual(done.stderr, "")
        return json.loads(done.stdout)

    def test_each_kind_of_policy_keeps_its_value_and_its_form(self):
        values = self.read("values.json")
        self.assertEqual(len(values), 8)
        for row in values:
            with self.subTest(kind=row["kind"]):
                name, model = row["kind"] + ".json", "Door" if row["kind"] == "graph" else "Pair"
                self.assertIn(f'"kind":"{row["kind"]}"', (self.folder / name).read_text())
                self.assertAlmostEqual(self.ask(f'evaluate({model}, load("{name}")).value'),
                                       row["value"], delta=1e-12)
                self.posi("convert", name, "again.json")
                self.assertEqual(self.read("again.json")["policy"], self.read(name)["policy"])

    def test_graphs_play(self):
        for name, line, need in [("controller.json", '{"ch[1]": true}', []),
                                 ("graph.json", '{"heard": true}', ["heard"])]:
            reply = json.loads(self.posi("play", name, input=line).stdout.splitlines()[-1])
            self.assertEqual((reply["need"], "act" in reply, "error" in reply), (need, True, False))

    def test_results_open(self):
        saved = self.read("results.json")["results"]
        loaded = self.ask('[[r.curve, evaluate(Pair, r.policy).value] for r in load("results.json")]')
        values = [row["value"] for row in self.read("values.json")[-2:]]
        for before, (curve, value), earned in zip(saved, loaded, values, strict=True):
            self.assertEqual(curve, before["curve"])
            self.assertAlmostEqual(value, earned, delta=1e-12)

    def test_the_checkpoint_is_used(self):
        """Its runs are marked, which tells them from runs that are made again."""
        for path in (self.folder / "checkpoint").iterdir():
            entry = json.loads(path.read_text().partition("\n")[2])
            if "gap" in entry:
                text = json.dumps({**entry, "gap": entry["gap"] + 100})
                digest = hashlib.sha256((path.stem + text).encode()).hexdigest()
                path.write_text(f"posi-checkpoint 1 {digest}\n{text}")
        results = self.ask("experiment()", "--checkpoint", "checkpoint")
        for before, after in zip(self.read("results.json")["results"], results, strict=True):
            self.assertEqual(after["curve"], before["curve"])
            self.assertAlmostEqual(after["gap"], before["gap"] + 100, delta=1e-9)

    def test_the_checkpoint_opens_as_it_was_written(self):
        results = self.ask("experiment()", "--checkpoint", "checkpoint")
        self.assertEqual(results, self.ask("experiment()"))

    def test_its_c_example_runs_with_its_own_header(self):
        radio = Path(support.POSI).parent / "tests/releases/0ff4beb/radio"
        lines = subprocess.run([radio, support.TOP / "models/channels.posi"], check=True,
                               capture_output=True, text=True).stdout.splitlines()
        found = dict(line.split() for line in lines)
        self.assertEqual((found["revealing"], found["planned"]), ("no", "3.8717"))
        # The standard error of the mean is about 0.013.
        self.assertAlmostEqual(float(found["delivered"]), float(found["planned"]), delta=0.06)
