"""read_csv, read_matrix, and values saved as CSV and JSON."""
import csv
import json
import random

import support

M = [[0.9, 0.1], [0.25, 0.75]]
T = [{"name": "a b", "p": 0.5, "n": 2}, {"name": "c", "p": -1.25, "n": None}]

MATRICES = {
    "Excel": "\ufeff0.9,0.1\r\n0.25,0.75\r\n,\r\n",
    "Excel in Germany": "0,9;0,1\r\n0,25;0,75\r\n",
    "Excel with its separator": "sep=;\n0,9;0,1\n0,25;0,75\n",
    "Excel with labels": ",idle,busy\nidle,0.9,0.1\nbusy,0.25,0.75\n",
    "quoted decimal commas": '"0,9","0,1"\n"0,25","0,75"\n',
    "old Mac, tabs": "0.9\t0.1\r0.25\t0.75",
    "R write.csv": '"","V1","V2"\n"1",0.9,0.1\n"2",0.25,0.75\n',
    "R write.csv2": '"";"V1";"V2"\n"1";0,9;0,1\n"2";0,25;0,75\n',
    "R write.table": '"V1" "V2"\n"1" 0.9 0.1\n"2" 0.25 0.75\n',
    "NumPy": "# from to\n9.000000000000000222e-01 1.000000000000000056e-01\n2.5e-01 7.5e-01\n# end\n",
    "pandas": ",0,1\n0,0.9,0.1\n1,0.25,0.75\n",
    "MATLAB -ascii": "   9.0000000e-01   1.0000000e-01\n   2.5000000e-01 \t 7.5000000e-01\n",
    "MATLAB writetable": "Row,idle,busy\nidle,0.9,0.1\nbusy,0.25,0.75\n",
    "typed": "\n0.9, .1\n\n+0.25 , 0.75,\n",
}
TABLES = {
    "Excel": "\ufeffname,p,n\r\na b,0.5,2\r\nc,-1.25,\r\n",
    "Excel in Sweden": "name;p;n\na b;0,5;2\nc;−1,25;\n",
    "all quoted": '"name","p","n"\n"a b","0.5","2"\n"c","-1.25",""\n',
    "R": '"name","p","n"\n"a b",0.5,2\n"c",-1.25,NA\n',
    "R with blanks": '"name" "p" "n"\n"a b" 0.5 2\n"c" -1.25 NA\n',
    "tabs": "name\tp\tn\na b\t0.5\t2\nc\t-1.25\tNaN\n",
    "spare columns": "name,p,n,,\na b,0.5,2,,\nc,-1.25,#N/A,,\n",
}
FAULTS = support.TOP / "tests/faults"


def fault(name):
    return (FAULTS / name).read_text()


def table(names, *rows):
    return [dict(zip(names.split(), row)) for row in rows]


class Case(support.Case):
    def read(self, function, contents, options="", status=0, name="f.csv"):
        """The value, or for a failure None. Messages are kept in `said`."""
        self.write(name, contents)
        done = self.posi("-e", f'print(json({function}("{name}", {options})))', status=status)
        self.said = done.stderr
        return None if status else json.loads(done.stdout)

    def check(self, function, cases):
        """Each case has the text, the options, the value or None, and words of the message."""
        for text, options, value, words in cases:
            with self.subTest(text=text, options=options):
                self.assertEqual(self.read(function, text, options, 2 * (value is None)), value)
                self.assertIn(words, self.said)
                self.assertEqual(bool(words), bool(self.said), self.said)


class Reading(Case):
    def test_matrices_as_programs_save_them(self):
        self.check("read_matrix", [(text, "", M, "") for text in MATRICES.values()])

    def test_tables_as_programs_save_them(self):
        self.check("read_csv", [(text, "", T, "") for text in TABLES.values()])

    def test_titles(self):
        self.check("read_matrix", [
            ("Channel 3,\n\n0.9,0.1\n0.25,0.75\n", "", M, "skip = N"),
            ("Measured on the roof\n0.9 0.1\n0.25 0.75\n", "", M, "title"),
            ("1,2,3\n0.9,0.1\n0.25,0.75\n", "skip = 1", M, "")])
        self.check("read_csv", [
            ("Trial, March\n" + TABLES["R"], "", T, "title"),
            ("Noise floor\ndBm\n-98\n-91\n", "", [{"dBm": -98}, {"dBm": -91}], "title")])

    def test_an_ambiguous_matrix_names_the_argument_that_settles_it(self):
        self.check("read_matrix", [
            ("1,2\n0.9,0.1\n0.25,0.75\n", "", None, "header = true"),
            ("1,2\n0.9,0.1\n0.25,0.75\n", "header = true", M, ""),
            ("s,a,b\n1,0.9,0.1\n2,0.25,0.75\n", "", None, "labels = true"),
            ("s,a,b\n1,0.9,0.1\n2,0.25,0.75\n", "labels = true", M, ""),
            ("1.234;2\n3;4\n", "", None, 'decimal = "."'),
            ("1.234;2\n3;4\n", 'decimal = ","', [[1234, 2], [3, 4]], ""),
            ("1.234;2\n3;4\n", 'decimal = "."', [[1.234, 2], [3, 4]], ""),
            ("0,5;0.5\n1;0\n", "", None, "both"),
            ("0,05\n0,95\n", "", None, 'separator = ";"'),
            ("0,05\n0,95\n", 'separator = ";"', [[0.05], [0.95]], "")])

    def test_a_faulty_matrix(self):
        self.check("read_matrix", [
            ("1,0\n0,1,0\n1,0\n", "", None, "f.csv:2:1: error: this row has 3 cells"),
            ("0.5,,1\n0,1,0\n", "", None, "cell 2 of this row is empty"),
            ("#DIV/0!,0.5\n0,1\n", "", None, '"#DIV/0!"'),
            ("0.5,50%\n0,1\n", "", None, '"50%"'),
            ("a,b\n", "", None, "no numbers"), ("", "", None, "no numbers"),
            ('1,"2\n3,4\n', "", None, "never closed"), ('1,2"\n3,4\n', "", None, "out of place"),
            ("1,2".encode("utf-16"), "", None, "UTF-8"), ("1", 'separator = "ab"', None, "one of"),
            (",a,b\nb,0.9,0.1\na,0.25,0.75\n", "", M, "b is row 1 but column 2"),
            ("a,0.9,0.1\nTotal,0.25,0.75\n", "", M, "totals"),
            ("a,Sum\n0.9,0.1\n0.25,0.75\n", "", M, "totals")])

    def test_cells(self):
        self.check("read_csv", [
            ('a,b,c\n"1",2,"x\n""y"", z"\n', "", [{"a": "1", "b": 2, "c": 'x\n"y", z'}], ""),
            ('a,b\nTRUE,-Inf\n"1,234.5",\n', "",
             [{"a": True, "b": "-Infinity"}, {"a": 1234.5, "b": None}], ""),
            ("ch[2],t,ch[1]\nidle,09:30,\n", "", [{"ch": [None, "idle"], "t": "09:30"}], ""),
            ("# a b\n1 2\n", "", [{"a": 1, "b": 2}], ""),
            ("1.5,2\n", "", [{"column1": 1.5, "column2": 2}], ""),
            ('"a"\t"b"\n"r"\t1\t2\n', "", [{"column1": "r", "a": 1, "b": 2}], ""),
            ("a,b\n", "", [], ""),
            ("a,b\n1,5%\n", "", [{"a": 1, "b": "5%"}], '"5%" in column 2'),
            ("a,b\n1,dB\n2,3\n", "", [{"a": 1, "b": "dB"}, {"a": 2, "b": 3}], '"dB" in column 2')])

    def test_a_faulty_table(self):
        self.check("read_csv", [
            ("a,b\n1,2\n3\n4,5\n", "", None, "f.csv:3:1: error: this row has 1 cell"),
            ("a,b\n1,2\n3,4,5\n6,7\n", "", None, "f.csv:3:1: error: this row has 3 cells"),
            ("a,a\n1,2\n", "", None, "two columns"), ("x[0],y\n1,2\n", "", None, "from 1"),
            ("x,x[1]\n1,2\n", "", None, "both"), ("# nothing\n", "", None, "no table"),
            ("idle,1\nbusy,2\n", "", None, "header = false"),
            ("idle,1\n", "header = false", [{"column1": "idle", "column2": 1}], "")])
        self.read("read_csv", "x[99999999],y\n1,2\n", status=3)

    def test_json(self):
        value = {"é": [1, 2.5e-300, None, True], "big": 10 ** 20}
        self.assertEqual(self.read("load", "\ufeff" + json.dumps(value), name="f.json"), value)
        for text, words in [('{"a": 1,\n}', "f.json:2:1"), ('{"a": 1, "a": 2}', "duplicate"),
                            ("", "not JSON"), ("[" * 5000, "depth"), ("[" * 1500 + "]" * 1500, "")]:
            self.write("f.json", text)
            done = self.posi("-e", 'load("f.json")', status=None)
            self.assertIn(done.returncode, (2, 3))
            self.assertIn(words, done.stderr)


class EmptyRows(Case):
    def test_each_reading_has_an_argument(self):
        steps = [{"ch": row} for row in (["idle", None], [None, None], [None, None],
                                         ["busy", "idle"], [None, None], [None, "busy"])]
        filled = [steps[i] for i in (0, 3, 5)]
        for end in "\n", "\r\n", "\r", "\r\r\n":
            for separator in ",;\t":
                text = fault("gaps.csv").replace("\n", end).replace(",", separator)
                self.check("read_csv", [(text, "", filled, "leaving out 3 empty rows"),
                                        (text, "keep_empty = true", steps, ""),
                                        (text, "keep_empty = false", filled, "")])
        self.assertEqual(self.read("load", fault("gaps.csv")), filled)
        self.assertRegex(self.said, r"f.csv:3:1: .*keep_empty = true.*keep_empty = false")

    def test_which_lines_are_rows(self):
        one = table("x", [1], [None], [2])
        for text, rows in [("x\n1\n\n2\n\n", one), ("x\r\n1\r\n\r\n2\r\n", one),
                           ("x\r\r\n1\r\r\n\r\r\n2\r\r\n", one), ("x\r1\r\r2", one),
                           ('\nx\n1\n""\n#\n2\n', one), ("x\n1\n  \n2\n", one),
                           (",\nx,y\n,\n\n1,2\n", table("x y", [None, None], [1, 2])),
                           ('x,y\n1,2\n"",""\n', table("x y", [1, 2], [None, None])),
                           (",\n0.5,2\n", table("column1 column2", [None, None], [0.5, 2]))]:
            filled = [row for row in rows if any(row.values())]
            self.check("read_csv", [(text, "keep_empty = true", rows, ""),
                                    (text, "", filled, "leaving out 1 empty row;")])
        self.check("read_csv", [("x,y\n\n1,2\n\n3,4\n", options, table("x y", [1, 2], [3, 4]), "")
                                for options in ("", "keep_empty = true")])

    def test_a_step_column_settles_it(self):
        self.check("read_csv", [
            ("Step,x\n1,5\n,\n3,6\n,\n", "", table("Step x", [1, 5], [3, 6]), ""),
            ("step,x\n1,5\n,\n,6\n", "", table("step x", [1, 5], [None, 6]), "keep_empty"),
            ("episode,x\n1,5\n,\n1,6\n", "", table("episode x", [1, 5], [1, 6]), "keep_empty")])

    def test_a_matrix_cannot_keep_them(self):
        text = "0.9,0.1\n,\n0.25,0.75\n"
        self.check("read_matrix", [(text, "", M, "f.csv:2:1: warning: leaving out empty rows"),
                                   ("-98\n\n-91\n", "", [[-98], [-91]], "keep_empty"),
                                   (text, "keep_empty = false", M, ""),
                                   (text, "keep_empty = true", None, "this row is empty")])

    def test_a_trace_with_gaps_fits_the_chain_that_made_it(self):
        dice, x, lines = random.Random(1), 0, ["x,y"]
        for _ in range(6000):
            lines.append(f"{x},0" if dice.random() < 0.5 else ",")
            x = x if dice.random() < 0.9 else 1 - x
        self.write("t.csv", "\n".join(lines))
        done = self.posi("-e", """model M(p = 0.7) {
                discount 0.9
                state x : 0..1; start x ~ uniform(0..1); next x ~ {x: p, 1 - x: 1 - p}
                state y : 0..1; start y ~ 0; next y ~ y
            }
            let rows = read_csv("t.csv", keep_empty = true)
            print(fit(family(M, p = between(0.5, 1)), rows).parameters.p)""")
        self.assertAlmostEqual(float(done.stdout), 0.9, delta=0.015)


class Doubts(Case):
    def test_a_bad_cell_makes_no_header(self):
        for function in "read_csv", "read_matrix":
            self.check(function, [
                (fault("bad_first_row.csv"), "", None, 'cell 3 of this row is "err"'),
                (fault("bad_first_row_matrix.csv"), "", None, 'cell 2 of this row is "#DIV/0!"'),
                ("0.9,x\n0.2,0.8\n", "", None, '"x"'), ("0,0.5,?\n1,0,0\n", "", None, '"?"'),
                ('"0.9","n.a."\n"0.2","0.8"\n', "", None, '"n.a."'),
                ("#VALUE!\n0.5\n", "", None, '"#VALUE!"'), ("0,5;Err:502\n1;0\n", "", None, "Err:"),
                ("#REF!,0,1\n1,0,1\n", "", None, '"#REF!"'), (",0.5,x\n1,0,1\n", "", None, "cell")])
        self.check("read_csv", [
            ("-97,err\n-98,-96\n", "header = false",
             table("column1 column2", [-97, "err"], [-98, -96]), '"err" in column 2'),
            ("-97,err\n-98,-96\n", "header = true", table("-97 err", [-98, -96]), "")])
        self.check("read_matrix", [("NA,0,1\n1,0,1\n", "", None, '"NA"'),
                                   ("N/A\n0.5\n", "", None, '"N/A"'),
                                   ("NULL,0.5\nNULL,0.5\n", "", None, '"NULL"')])

    def test_a_likely_header_that_may_be_data_gets_a_warning(self):
        self.check("read_csv", [
            ("id,4,7\n1,5,6\n", "", table("id 4 7", [1, 5, 6]), '"id" in cell 1'),
            ("0,1,label\n4,5,6\n", "", table("0 1 label", [4, 5, 6]), '"label" in cell 3'),
            ("a,#REF!\n1,2\n", "", table("a #REF!", [1, 2]), '"#REF!" in cell 2'),
            ("ERR\n-98\n", "", table("ERR", [-98]), "header = false"),
            ("5x\n0.5\n", "", table("5x", [0.5]), '"5x"'),
            ("O.5\n0.5\n", "", table("O.5", [0.5]), '"O.5"'),
            ("idle\nbusy\nidle\n", "", table("idle", ["busy"], ["idle"]), "also a value below"),
            ("n,error,95%\n1,2,3\n", "", table("n error 95%", [1, 2, 3]), ""),
            ('"1","2"\n0.5,3\n', "header = true", table("1 2", [0.5, 3]), "")])
        self.check("read_matrix", [
            ("err,0,1\n1,0,1\n", "labels = false", [[1, 0, 1]], '"err" in cell 1'),
            (",0,1\n1,0,1\n1,1,0\n", "", [[0, 1], [1, 0]], "data with an empty cell"),
            ("#NV;0,5\n0,2;0,8\n", "", [[0.2, 0.8]], 'first cell is "#NV"')])

    def test_ordinary_headers_are_silent(self):
        for names in ["ch.1,ch.2", "2.4GHz,5GHz", "4G,5G", "p0.5,p0.95", "%idle,%busy", "error",
                      "error,timeout", "time,1,2,3", "2412,2437,time", "id,2019,2020", "#a,b"]:
            row = [7, 25, 3, 4][:names.count(",") + 1]
            text = names + ("\n" + ",".join(map(str, row))) * 3
            rows = table(names.lstrip("#").replace(",", " "), row, row, row)
            self.check("read_csv", [(text, "", rows, "")])
        self.check("read_csv", [(",2412,2437,mean\n0,-90,-80,-85\n", "",
                                 table("column1 2412 2437 mean", [0, -90, -80, -85]), "")])

    def test_what_save_wrote_is_silent(self):
        for value, function in [("[[10, 0], [0, 10]]", "read_matrix"),
                                ("[[1, 2], [3, 4]]", "read_matrix"), ("[{error = 0.5}]", "load"),
                                ("[{err = 0.5}]", "load")]:
            done = self.posi("-e", f'save({value}, "f.csv"); assert {function}("f.csv") == {value}')
            self.assertEqual(done.stderr, "")

    def test_the_bad_cell_is_named(self):
        self.check("read_csv", [
            ("1,idle,err\n2,busy,-80\n", "", table("1 idle err", [2, "busy", -80]), '"err" in cell 3'),
            ("9:30,err\n9:31,-80\n", "", table("9:30 err", ["9:31", -80]), '"err" in cell 2'),
            ("1,2,oops\n3,4,5\n", "", table("1 2 oops", [3, 4, 5]), '"oops" in cell 3'),
            ("#####,0.1\n0.2,0.8\n", "", None, 'cell 1 of this row is "#####"'),
            ("fail,,\n1,2,3\n", "", table("column1 column2 column3", [1, 2, 3]), "row of data")])

    def test_advice_names_a_function_that_takes_the_argument(self):
        for text, argument in [(fault("bad_first_row.csv"), "header = true"),
                               ("idle,1\nbusy,2\n", "header = false"), ("ERR\n1\n", "header = true"),
                               (fault("comma_column.csv"), 'separator = ";"'),
                               ("0,9,0,1\n", 'separator = ","'), ('1,2"\n', 'separator = ";"'),
                               ("1.234;2\n", 'decimal = "."'), ("Trial\na,b\n0.5,2\n", "skip = N"),
                               ("a,b\n1,2\n3\n", "skip = N")]:
            self.write("f.csv", text)
            for command in ["-e", 'load("f.csv")'], ["convert", "f.csv", "f.json"]:
                self.assertIn(f"read_csv(path, {argument})", self.posi(*command, status=None).stderr)

    def test_decimal_commas_with_other_commas(self):
        pairs = [[0, 5], [0, 25], [0, 5]]
        self.check("read_matrix", [
            ("0,5,\n0,25,\n0,5,\n", "", pairs, "decimal comma"),
            ("0,5,\n0,25,\n", 'decimal = ","', [[0.5], [0.25]], ""),
            ("-97,5\n-84,25\n", "", [[-97, 5], [-84, 25]], "decimal comma"),
            ("# Monday, lab 2\n0,5\n0,25\n0,5\n", "", pairs, "decimal comma")])
        text = "Power, dBm\n0,5\n0,25\n0,05\n"
        self.check("read_csv", [
            (text, "", table("Power dBm", *pairs), "decimal comma"),
            (text, 'decimal = ","', [{"Power, dBm": x} for x in (0.5, 0.25, 0.05)], "")])

    def test_decimal_commas_in_one_column(self):
        text = fault("comma_column.csv")
        self.check("read_matrix", [
            (text, "", [[0, 5], [0, 25], [0, 25]], "may be one with a decimal comma"),
            (text, 'separator = ","', [[0, 5], [0, 25], [0, 25]], ""),
            (text, 'decimal = "."', [[0, 5], [0, 25], [0, 25]], ""),
            (text, 'separator = ";"', [[0.5], [0.25], [0.25]], ""),
            (text, 'decimal = ","', [[0.5], [0.25], [0.25]], ""),
            (" -97,5 \r\n1.234,5\r\n", "", [[-97, 5], [1.234, 5]], "decimal comma"),
            ("0,5\nNA\n0,25\n", "", None, "decimal comma"),
            ("0,1\n1,0\n", "", [[0, 1], [1, 0]], ""), ("1, 2\n", "", [[1, 2]], "")])
        self.check("read_csv", [
            (text, "", table("column1 column2", [0, 5], [0, 25], [0, 25]), "decimal comma"),
            ("p\n" + text, 'decimal = ","', table("p", [0.5], [0.25], [0.25]), ""),
            ("Trial 3\np\n" + text, "", table("column1 column2", [0, 5], [0, 25], [0, 25]),
             "decimal comma"),
            ("a,b\n0,5\n", 'decimal = ","', table("a b", [0, 5]), "")])

    def test_decimal_commas_between_commas(self):
        self.check("read_matrix", [
            ("0,9,0,1\n0,25,0,75\n", "", [[0, 9, 0, 1], [0, 25, 0, 75]], "decimal commas"),
            ("a,b\n1,5,2,5\n", "", [[1, 5, 2, 5]], "names 2 columns, but the matrix has 4"),
            ("1,2,3,4\n", "", [[1, 2, 3, 4]], "")])


class Saving(Case):
    def test_random_tables_come_back_the_same(self):
        words = ["idle", "a b", "1", "0,5", "1,234", "NA", "true", " x", 'say "x"', "a,b", "a;b",
                 "a\tb", "two\nlines", "# no", "#", "=1+1", "'=x", "-", "é", "1e5", "a|b", "−1"]
        dice = random.Random(1)

        def cell(kind):
            return [dice.choice(words), dice.uniform(-1, 1) * 10 ** dice.randint(-20, 20),
                    dice.randint(0, 3), dice.choice([True, False, None])][kind]
        tables = []
        for _ in range(150):
            kinds = {name: dice.randrange(4) for name in dice.sample(words, dice.randint(1, 4))}
            tables.append([{name: cell(kind) for name, kind in kinds.items()}
                           for _ in range(dice.randint(1, 4))])
        self.write("in.json", json.dumps(tables))
        for suffix in ("json", "csv", "tsv"):
            self.write("copy.posi", f"""for t in load("in.json") {{
                save(t, "f.{suffix}")
                print(json(load("f.{suffix}"))) }}""")
            lines = self.posi("copy.posi").stdout.splitlines()
            self.assertEqual([json.loads(line) for line in lines], tables, suffix)

    def test_what_other_programs_see(self):
        self.posi("-e", """save([{ch = ["a", "b"], r = {p = 0.1 + 0.2}, f = "=1"}], "t.csv")
            save([[1, 0.5], [1e-9, 2]], "m.tsv"); save(["a", none], "l.csv")
            save({x = inf, d = bernoulli(0.25)}, "v.json")""")

        def rows(name, separator=","):
            return list(csv.reader((self.folder / name).read_text().splitlines(),
                                   delimiter=separator))
        self.assertEqual(rows("t.csv"), [["ch[1]", "ch[2]", "r.p", "f"],
                                         ["a", "b", "0.30000000000000004", "'=1"]])
        self.assertEqual([list(map(float, row)) for row in rows("m.tsv", "\t")],
                         [[1, 0.5], [1e-9, 2]])
        self.assertEqual(rows("l.csv"), [["value"], ["a"], ["NA"]])
        saved = json.loads((self.folder / "v.json").read_text())
        self.assertEqual(saved["x"], "Infinity")
        self.assertIn({"value": True, "probability": 0.25}, saved["d"])

    def test_what_json_cannot_hold_is_reported(self):
        self.assertIn("only describes a policy",
                      self.posi("-e", 'save({ps = [random()]}, "f.json")').stderr)

    def test_episodes_come_back_the_same(self):
        self.posi("-e", """import "fading"
            let rows = simulate(Fading(), random(), episodes = 3)
            save(rows, "e.csv")
            assert [[r.ch, r.reading, r.c, r.a, r.reward] for r in read_csv("e.csv")] ==
                   [[r.ch, r.reading, r.c, r.a, r.reward] for r in rows]""")

    def test_a_failure_leaves_the_old_file(self):
        for call, words in [('[{f = abs}], "f.csv"', "`f` holds"), ('[], "f.csv"', "no rows"),
                            ('[1, [2]], "f.csv"', "all records"), ('1, "f.csv"', "a table"),
                            ('abs, "f.json"', "JSON"),
                            ('random(), "f.csv"', ".json"), ('[1], "f.xlsx"', "suffix"),
                            ('[1], "f.pomdp"', "model"), ('[1], "no/f.csv"', "no/f.csv")]:
            with self.subTest(call):
                old = [self.write(name, "old") for name in ("f.csv", "f.json")]
                self.fails(f"save({call})", words)
                self.assertEqual([path.read_text() for path in old], ["old", "old"])
                self.assertEqual(len(list(self.folder.iterdir())), 3)
        self.fails('load("f.txt")', "suffix")
        self.fails('load("f.csv", horizon = 2)', "only a model")
