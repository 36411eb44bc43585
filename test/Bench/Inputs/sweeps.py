"""Races, failures, resumption, shards and bad input."""

import fcntl
import json
import unittest

from harness import PlanTest, launches, ptx


class Sweeps(PlanTest):
    def test_race(self):
        for times in ("1 1.01", "3", "1.02 1", "0.1"):
            self.add(ptx("times " + times), repeats=20, unsafe_candidate=times == "0.1")
        order = launches(self.bench("--race"))
        self.assertEqual(order[:25], [0] * 5 + [1] * 5 + [2] * 5 + [3] * 5 + [0] * 5)
        # Only the clear loser stops, and none on account of the refused candidate.
        self.assertEqual([order.count(index) for index in range(4)], [20, 10, 20, 20])
        self.assertEqual(self.column("id")[0], "1")
        self.assertEqual(self.column("stopped_early"), [True, None, None, None])

    def test_each_failure_costs_one_record(self):
        for directive in ("times 1", "hang", "crash", "fault", "times 2"):
            self.add(ptx(directive))
        self.add(args=[{"kind": "out_f32", "len": 2**63}])
        self.add(ptx="absent.ptx")
        for flags in ([], ["--race"]):
            self.bench("--timeout-secs=3", *flags)
            records = sorted(self.results()["candidates"], key=lambda record: record["id"])
            statuses = [record["status"] for record in records]
            self.assertEqual(statuses, ["ok", "timeout", "error", "error", "ok", "error", "error"])
            self.assertIn("within 3 s", records[1]["error"])
            self.assertIn("its process died", records[2]["error"])
            self.assertIn("CUDA_ERROR_ILLEGAL_ADDRESS", records[3]["error"])
            self.assertEqual([records[index]["times_ms"] for index in (0, 4)], [[1] * 3, [2] * 3])
            self.assertEqual(launches(self.bench()), [])
            self.results_path.unlink()

    def test_parameters_are_checked_before_any_launch(self):
        self.add(ptx(parameters=["u64", "u64"]))
        self.add(ptx(parameters=["u32"]))
        self.add(".entry k(.param .align 64 .b8 map[128]) {}")
        self.add("// .entry k(.param .u64 p)\n.entry k2(.param .u64 p) {}")
        self.add(".entry k(.param .u64 p")
        self.add(".entry j() {} .entry\tk (/* .param .u32 a) */\r\n.param.u64.ptr .align 8 p) {}")
        self.add(".entry k(.param .align 8 .b8 pair[8]) {}")
        self.assertEqual(set(launches(self.bench())), {5, 6})
        problems = [
            "2 parameters, but there are 1",
            "has 4 bytes, but its argument, out_f32, has 8",
        ]
        problems += ["has 128 bytes", "no .entry called 'k'", "cannot read the parameters"]
        for problem, error in zip(problems, self.column("error"), strict=False):
            self.assertIn(problem, error)

    def test_only_new_or_changed_code_is_timed(self):
        for _ in range(4):
            self.add()
        self.bench()
        self.add()
        self.assertEqual(set(launches(self.bench())), {4})
        before = self.results_path.read_text()
        (self.folder / "1.ptx").write_text(ptx("times 2"))
        self.plan["candidates"][2]["args"][0]["len"] = 16
        self.assertIn("a result of other code for 1 (n=1)", self.bench(status=2).stderr)
        self.assertEqual(self.results_path.read_text(), before)
        self.assertEqual(set(launches(self.bench("--retime"))), {1, 2})
        self.assertEqual(self.column("id"), list("03412"))

    def test_retry(self):
        self.add()
        self.bench(MOCK_CUDA_FAIL="cuLaunchKernelEx:1")
        self.assertEqual(launches(self.bench()), [])
        self.bench("--retry")
        self.assertEqual(self.column("status"), ["ok"])

    def test_results_that_cannot_be_continued_are_kept(self):
        self.add()
        self.bench()
        good = self.results_path.read_text()
        for text, device, problem in (
            (good, "Other GPU", "from another device: Mock GPU (9.0), not Other GPU"),
            (good.replace('"kernel": "k"', '"kernel": "j"'), "Mock GPU", "results of 'j'"),
            (good[:-9], "Mock GPU", "the file is left as it is"),
            (good.replace("results.v1", "results.v2"), "Mock GPU", "expected results.v1"),
            (good.replace('"n": 3', '"n": "3"'), "Mock GPU", "at $.candidates[0].summary.n"),
            ("", "Mock GPU", "the file is left as it is"),
        ):
            self.results_path.write_text(text)
            self.assertIn(problem, self.bench(status=2, MOCK_CUDA_NAME=device).stderr)
            self.assertEqual(self.results_path.read_text(), text)

    def test_one_run_at_a_time(self):
        self.add()
        with open(f"{self.results_path}.lock", "w") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            self.assertIn("another run is writing", self.bench(status=2).stderr)

    def test_shards_and_merge(self):
        for _ in range(7):
            self.add()
        timed = [launches(self.bench(f"--shard={i}/3", "--order=random")) for i in range(3)]
        self.assertEqual(sorted(sum(timed, [])), sorted([*range(7)] * 3))
        parts = sorted(self.folder.glob("results.*-of-3.json"))
        for some in (parts[:2], parts[1:]):
            self.tool("--merge", self.results_path, *some)
        self.assertEqual(sorted(self.column("id")), list("0123456"))
        self.assertEqual(launches(self.bench()), [])
        parts[0].write_text(parts[0].read_text().replace("Mock GPU", "Other"))
        merge = self.tool("--merge", self.results_path, parts[0], status=2)
        self.assertIn("another device", merge.stderr)

    def test_progress_and_names(self):
        self.add(config="\x1b[2J")
        self.add()
        run = self.bench("--progress")
        self.assertRegex(run.stderr, r"\[#{15}\.{15}\] 1/2, \d+m\d+s left")
        self.assertIn(r"[1/2] 0 \x1b[2J: 6400.00 us", run.stdout)
        self.assertEqual(self.column("config")[0], "\x1b[2J")

    def test_a_link_cannot_leave_the_folder(self):
        (self.folder.parent / "run.ptx").write_text(ptx())
        (self.folder / "link.ptx").symlink_to("../run.ptx")
        self.add(ptx="link.ptx")
        self.assertEqual(launches(self.bench()), [])
        self.assertEqual(self.column("error"), ["'link.ptx' leads out of the plan's folder"])

    def test_malformed_plans(self):
        good = self.add()
        for change, problem in (
            ({"ptx": "a/../../x.ptx"}, "stay in the plan's folder at $.candidates[0].ptx"),
            ({"ptx": str(self.folder / "0.ptx")}, "stay in the plan's folder"),
            ({"warmup": 20.0}, "expected an integer of 0 or more at $.candidates[0].warmup"),
            ({"repeats": 2**31}, "the limit is 1000000 at $.candidates[0].repeats"),
            ({"grid": [1, 1]}, "expected three integers at $.candidates[0].grid"),
            ({"block": [1, 2**32, 1]}, "too large at $.candidates[0].block[1]"),
            ({"args": [{"kind": "in_f64"}]}, "unknown kind of argument at $.candidates[0].args[0]"),
            ({"args": [{"kind": "in_u32", "len": 1}]}, "missing value at $.candidates[0].args[0]."),
            ({"bundle": "b", "workload": 0}, "no such workload at candidates[0]"),
        ):
            self.plan["candidates"] = [good | change]
            self.assertIn(problem, self.bench(status=2).stderr)
        for text, problem in (
            (json.dumps(self.plan | {"candidates": [good, good]}), "'0' is repeated"),
            (json.dumps(self.plan | {"schema": "plan.v2"}), "expected plan.v1 or"),
            ('{\n"schema": }', "plan.json: [2:"),
            ("[" * 100000, "nests deeper than 32"),
        ):
            self.plan_path.write_text(text)
            self.assertIn(problem, self.tool(self.plan_path, status=2).stderr)
        with self.plan_path.open("w") as sparse:
            sparse.truncate(1 << 30)
        self.assertIn("the limit is 268435456", self.tool(self.plan_path, status=2).stderr)
        self.assertFalse(self.results_path.exists())

    def test_a_plan_as_editors_save_it(self):
        self.add(note="unknown keys are ignored")
        self.plan_path.write_text(json.dumps(self.plan, indent=1), "utf-8-sig", newline="\r\n")
        self.tool(self.plan_path)
        self.assertEqual(self.column("status"), ["ok"])

    def test_usage_and_device(self):
        for flag in ("--budget-secs=soon", "--budget-secs=-1", "--shard=3/3", "--timeout-secs=0"):
            self.assertIn(flag.split("=")[0], self.bench(flag, status=2).stderr)
        self.assertIn("NO_DEVICE", self.bench(status=2, MOCK_CUDA_FAIL="cuInit:100").stderr)


unittest.main()
