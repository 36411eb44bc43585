"""The worked cases of plan.v1 and results.v1, and statistics against a model."""

import math
import random
import unittest

from harness import PlanTest, launches, ptx


def model_summary(samples):
    def quantile(values, q):
        index, fraction = divmod(q * (len(values) - 1), 1)
        pair = values[int(index) : int(index) + 2]
        return pair[0] * (1 - fraction) + pair[-1] * fraction

    low, high = (quantile(sorted(samples), q) for q in (0.25, 0.75))
    reach = 1.5 * (high - low)
    kept = sorted(value for value in samples if low - reach <= value <= high + reach)
    n, half = len(kept), 1.96 * math.sqrt(len(kept)) / 2
    return {
        "n": n,
        "outliers_rejected": len(samples) - n,
        "median_ms": quantile(kept, 0.5),
        "ci95_lo_ms": kept[max(0, math.floor(n / 2 - half))],
        "ci95_hi_ms": kept[min(n - 1, math.ceil(n / 2 + half))],
        "min_ms": kept[0],
        "max_ms": kept[-1],
        "mean_ms": sum(kept) / n,
    }


class WorkedCases(PlanTest):
    def add_samples(self, samples):
        self.add(ptx("times " + " ".join(map(str, samples))), repeats=len(samples))

    def test_streams_and_scalars(self):
        args = [
            {"kind": "len_of", "of": 2},
            {"kind": "in_f32", "len": 5},
            {"kind": "in_u32", "len": 1048576, "modulo": 256},
            *({"kind": "in_u32", "len": 5, "modulo": modulo} for modulo in (12288, 0, 1)),
            {"kind": "out_u32", "len": 6},
            {"kind": "u32", "value": 4294967301},
            {"kind": "u64", "value": 2**64 - 1},
        ]
        code = ptx("show d b b b b b b w d", parameters=["u64"] * 7 + ["u32", "u64"])
        self.add(code, args=args, repeats=1)

        def words(*values):
            return " ".join(f"{value:x}" for value in values)

        log = self.bench().stderr
        for expected in (
            "value 1048576\nmock: 5 elements 3f5c1b77 3ec9e1dc 3ef60f9c 3e417c14 3e33ac58;",
            f"{words(231, 224, 183, 54, 142)}; counts of 0 to 3: 4101 4116 4122 4065",
            f"5 elements {words(999, 11232, 8375, 11318, 6030)};",
            "mock: 5 elements 0 0 0 0 0; counts of 0 to 3: 5 0 0 0\n" * 2,
            "counts of 0 to 3: 6 0 0 0\nmock: value 5\nmock: value 18446744073709551615",
        ):
            self.assertIn(expected, log)

    def test_length_of_no_buffer(self):
        args = [{"kind": "in_f32", "len": 8}, *({"kind": "len_of", "of": of} for of in (0, 1))]
        self.add(ptx(parameters=["u64"] * 3), args=args)
        self.assertEqual(launches(self.bench()), [])
        self.assertEqual(self.column("status"), ["error"])
        self.assertIn("argument 1, which is no buffer", self.column("error")[0])

    def test_summaries(self):
        for samples in (range(1, 101), [1, 2, 3, 4, 100], [5, 5, 5, 5, 6]):
            self.add_samples(samples)
        self.add(repeats=0)
        self.bench()
        keys = [
            "n",
            "outliers_rejected",
            "median_ms",
            "ci95_lo_ms",
            "ci95_hi_ms",
            "max_ms",
            "mean_ms",
        ]
        *summaries, none = self.column("summary")
        self.assertEqual(
            [[summary[key] for key in keys] for summary in summaries],
            [[100, 0, 50.5, 41, 61, 100, 50.5], [4, 1, 2.5, 1, 4, 4, 2.5], [4, 1, 5, 5, 5, 5, 5]],
        )
        self.assertIsNone(none)
        self.assertEqual(self.column("times_ms")[1::2], [[1, 2, 3, 4, 100], []])
        self.assertEqual(self.column("status"), ["ok"] * 4)

    def test_random_summaries(self):
        generator = random.Random(1)
        for _ in range(40):
            count = generator.randint(1, 60)
            self.add_samples([int(generator.paretovariate(2) * 16) / 16 for _ in range(count)])
        self.bench()
        self.assertEqual(self.column("summary"), list(map(model_summary, self.column("times_ms"))))

    def test_orders(self):
        for _ in range(5):
            self.add()
        for seed, order in ((0, "23041"), (1, "13024"), (42, "14023")):
            self.bench("--order", "random", "--seed", str(seed))
            self.assertEqual("".join(self.column("id")), order)
            self.assertEqual(self.results()["strategy"], f"random:{seed}")
            self.results_path.unlink()

    def test_protocol_and_header(self):
        self.plan["cc"] = "8.6"
        self.add(ptx("times 9 9 1 2 3"), warmup=2)
        self.add(warmup=1, repeats=7)
        run = self.bench()
        self.assertEqual(launches(run), [0] * 5 + [1] * 8)
        self.assertIn("warning: the plan is for compute capability 8.6, but Mock GPU", run.stderr)
        self.assertEqual(self.column("times_ms")[0], [1, 2, 3])
        header = {"schema": "results.v1", "kernel": "k", "entry": "k", "plan_cc": "8.6"}
        header |= {"device_name": "Mock GPU", "device_cc": "9.0", "driver_version": "12.4"}
        header |= {"strategy": "exhaustive", "budget_exhausted": False}
        self.assertEqual(self.results() | header, self.results())

    def test_budget_of_zero(self):
        self.add()
        self.bench("--budget-secs", "0")
        self.assertEqual((self.column("id"), self.results()["budget_exhausted"]), ([], True))
        self.bench()
        self.bench("--budget-secs", "0")
        self.assertEqual((self.column("id"), self.results()["budget_exhausted"]), (["0"], False))


unittest.main()
