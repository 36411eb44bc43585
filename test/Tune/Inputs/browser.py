"""Makes a report whose names look like markup, and inspects the page in Chromium."""

import html
import json
import re
import subprocess
import sys
from pathlib import Path

folder = Path(sys.argv[1])
NAME = "</title></svg><script>document.title='run'</script><img src=x> &amp; \"größe\" {0}"
TIMES = {"first": 0.2, "second": 0.4}

workload = {"name": NAME, "inputs": [], "flops": 1e11, "bytes": 1e8}
workload |= {"peak_tflops": 1000, "peak_gbps": 3000}
header = {"kernel": NAME, "entry": "", "cc": "9.0", "plan_cc": "9.0", "device_cc": "9.0"}
header |= {"device_name": NAME, "driver_version": "12.4", "total_gpu_seconds": 1}
common = {"config": NAME, "warmup": 0, "repeats": 1, "block_threads": 32, "gpu_seconds": 1}
common |= {"bundle": "absent", "workload": 0, "status": "ok", "verdict": "clean", "checked": True}
candidates = [common | {"id": key, "summary": {"n": 1, "outliers_rejected": 0}} for key in TIMES]
for candidate in candidates:
    for key in ("median", "ci95_lo", "ci95_hi", "min", "max", "mean"):
        candidate["summary"][f"{key}_ms"] = TIMES[candidate["id"]]
refusal = {"rule": "r", "confidence": "deny", "message": NAME, "span": None}
candidates.append(common | {"id": NAME, "verdict": "disqualified", "records": [refusal]})
for file, schema in (("plan", "family.plan"), ("results", "results"), ("verdicts", "verdicts")):
    contents = header | {"schema": f"{schema}.v1", "workloads": [workload]}
    (folder / f"{file}.json").write_text(json.dumps(contents | {"candidates": candidates}))
page = folder / "report.html"
subprocess.run(["fam-tune", "report", folder, "--format=html", "-o", page], check=True)

# The page allows no script, so another page frames it and looks inside.
(folder / "probe.html").write_text("""<!DOCTYPE html><meta charset="utf-8"><pre></pre>
<iframe src="report.html" width="1000" height="800"></iframe><script>
onload = () => {
  const page = frames[0].document, all = query => [...page.querySelectorAll(query)];
  const texts = query => all(query).map(node => node.textContent);
  const middle = node => (box => box.top + box.height / 2)(node.getBoundingClientRect());
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title, headings: texts("h1, h2"), configs: texts(".config"), ids: texts(".id"),
    places: texts(".place"), remarks: texts(".remarks"), tips: texts("circle title"),
    foreign: all("script, img, link, [src], [href]").length, marks: all("circle").map(middle),
    roof: all("polyline")[0].getBoundingClientRect().top,
    bars: all(".bar div").map(node => node.offsetWidth),
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth});
};</script>""")
flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"]
flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
flags += ["--allow-file-access-from-files", f"--user-data-dir={folder / 'profile'}", "--dump-dom"]
command = ["chromium", *flags, (folder / "probe.html").as_uri()]
dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
seen = json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom)[1]))

assert seen["title"] == f"Tuning {NAME}" and seen["headings"] == [NAME, "Roofline", NAME], seen
assert seen["configs"] == [NAME] * 3 and seen["ids"] == [*TIMES, NAME], seen
assert seen["places"] == ["chosen", "slower", "refused"] and NAME in seen["remarks"][2], seen
assert seen["tips"] == [f"{NAME}, {NAME}: {rate} TFLOP/s" for rate in (250.0, 500.0)], seen
assert seen["foreign"] == 0 and not seen["overflows"], seen
# On a logarithmic axis, 1000, 500 and 250 TFLOP/s are evenly spaced.
slower, chosen = seen["marks"]
assert chosen > seen["roof"] and abs(slower - 2 * chosen + seen["roof"]) < 3, seen
assert abs(seen["bars"][0] - 2 * seen["bars"][1]) < 3 and seen["bars"][2] == 0, seen
