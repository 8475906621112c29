"""Python's lock, Ctrl-C, and what each thread has to itself."""
import signal
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

from package import Case, posi

SPIN = "fn spin(begun) { begun(); while true {} }\n"


def spin(begun):
    """It never ends by itself, and after `begun` runs none of Python's code."""
    return posi.definitions(SPIN).spin(begun)


def press_ctrl_c():
    """The timer's thread needs Python's lock."""
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()


class Interruption(Case):
    def setUp(self):
        super().setUp()
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, before)

    def test_ctrl_c_stops_a_call_and_no_later_one(self):
        m = posi.model("tiger")
        self.assertRaises(KeyboardInterrupt, spin, press_ctrl_c)
        for call in [lambda: posi.learn(m, posi.ucb(), 10**12, runs=2),
                     lambda: posi.solve(posi.model("tag"), gap=1e-9, seconds=600),
                     lambda: posi.evaluate(m, posi.policy(act=lambda view: {"a": "listen"}), 10**9)]:
            self.allow_warnings()
            with self.assertRaises(KeyboardInterrupt):
                press_ctrl_c()
                call()
        self.assertTrue(posi.solve(m).exact)
        self.assertRaises(KeyboardInterrupt, signal.raise_signal, signal.SIGINT)

    def test_a_handler_of_the_users_is_run(self):
        heard = []
        signal.signal(signal.SIGINT, lambda number, frame: heard.append(number))
        self.assertRaises(posi.Interrupted, spin, press_ctrl_c)
        self.assertEqual(heard, [signal.SIGINT])

    def test_each_thread_is_interrupted_by_itself(self):
        begun, ended = threading.Barrier(3), []

        def work(name):
            try:
                spin(lambda: begun.wait() and None)
            except posi.Interrupted:
                ended.append(name)

        threads = [threading.Thread(target=work, args=[name], daemon=True) for name in "ab"]
        for thread in threads:
            thread.start()
        begun.wait()
        self.assertRaises(KeyboardInterrupt, spin, press_ctrl_c)
        for thread, expected in zip(threads, ["a", "ab"]):
            self.assertTrue(posi.interrupt(thread))
            thread.join()
            time.sleep(0.05)
            self.assertEqual(ended, list(expected))
        self.assertFalse(posi.interrupt(threading.current_thread()))
        self.assertEqual(posi.sqrt(4), 2)


class Threads(Case):
    def test_a_limit_on_memory_is_one_threads(self):
        with posi.settings(memory=2**21), ThreadPoolExecutor(1) as pool:
            self.assertRaisesRegex(posi.LimitError, "memory limit of 2", posi.repeat, 0, 10**6)
            kept = pool.submit(posi.policy, init=[0] * 10**6).result()
            self.assertEqual(len(posi.repeat(0, 10**4)), 10**4)
        del kept
        self.assertEqual(len(posi.repeat(0, 10**6)), 10**6)

    def test_a_warning_goes_to_the_thread_that_caused_it(self):
        m, heard = posi.model("tiger"), []
        warnings.simplefilter("always")
        warnings.showwarning = lambda message, *place: heard.append((threading.current_thread(), message))
        with ThreadPoolExecutor(1) as pool:
            worker = pool.submit(threading.current_thread).result()
            pool.submit(posi.simulate, m, posi.random(), steps=9).result()
        posi.simulate(m, posi.random(), steps=9)
        self.assertEqual([thread for thread, _ in heard], [worker, threading.current_thread()])

    def test_objects_cross_between_threads(self):
        m = posi.model("channels", sensed=1, H=3)
        learners = [posi.psrl(posi.tables(m)), posi.policy(query=posi.pure(lambda view: 2)),
                    posi.solve(m).policy, posi.learner(plan=lambda memory, k: posi.random())] * 3
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda learner: posi.learn(m, learner, 30), learners))
        self.assertEqual([row.regret for row in posi.summary(results)],
                         [result.regret for result in posi.learn(m, learners, 30)])
        self.assertRaisesRegex(RuntimeError, "only in the thread", posi.evaluate, m, results[1].policy)

    def test_a_view_stays_in_its_thread(self):
        with ThreadPoolExecutor(1) as pool:
            policy = posi.policy(query=lambda view: pool.submit(getattr, view, "now").result())
            self.assertRaisesRegex(RuntimeError, "another thread", posi.simulate, posi.model("queue"), policy)

    def test_objects_may_be_dropped_while_their_thread_works(self):
        made, begun = [], threading.Event()

        def work():
            made.extend(posi.policy(query=lambda view: 1) for _ in range(200))
            self.assertRaises(posi.Interrupted, spin, begun.set)
            return posi.sqrt(9)

        with ThreadPoolExecutor(1) as pool:
            worker = pool.submit(threading.current_thread).result()
            answer = pool.submit(work)
            begun.wait()
            time.sleep(0.05)
            made.clear()
            posi.interrupt(worker)
            self.assertEqual(answer.result(), 3)
