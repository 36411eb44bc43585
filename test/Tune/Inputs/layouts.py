"""Records one run into the same manifest in several layouts."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

folder = Path(sys.argv[1])
original = (folder / "original.toml").read_text()
wanted = tomllib.loads((folder / "once.toml").read_text())
head, rest = original.split("[[family]]\n")
family, roofline = rest.split("# Rates.\n")
keys = family.replace(" # The end of the points.", "").replace("\n  ", " ").replace(",\n]", "]")
old = '{ point = { tile_n = "64", stages = "4" }, rows = [1], microbench = "größe" }'
layouts = {
    "windows": "\ufeff" + original.replace("\n", "\r\n"),
    "last, with no newline": f"{head}{roofline}[[family]]\n{family}".rstrip(),
    "inline": f"{head}family = [{{ {', '.join(keys.strip().splitlines())} }}]\n{roofline}",
    "empty list": original.replace("op = [", "evidence = [ ] # None.\nop = [", 1),
    "list": original.replace("op = [", f"evidence = [{old}, # Old.\n]\nop = [", 1),
}


def record(path, status=0):
    command = ["fam-tune", "record", folder / "run", f"--into={path}"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == status, run.stderr
    return run.stderr


def by_time(manifest):
    timed = [entry for entry in manifest["family"][0]["evidence"] if "time_us" in entry]
    return sorted(timed, key=lambda entry: entry["time_us"])


target, link = folder / "layout.toml", folder / "link.toml"
link.symlink_to(target)
for name, text in layouts.items():
    target.write_bytes(text.encode())
    target.chmod(0o640)
    record(link)
    first = target.read_bytes().decode()
    assert by_time(tomllib.loads(first.lstrip("\ufeff"))) == by_time(wanted), name
    letters = iter(first)
    assert all(letter in letters for letter in text), f"{name}: text was lost"
    assert first.count("\r\n") in (0, first.count("\n")), name
    assert link.is_symlink() and os.stat(target).st_mode & 0o777 == 0o640
    target.write_bytes(first.replace("5.0000", "77").encode())
    record(link)
    assert target.read_bytes().decode() == first, name

for text, problem in (("schema = [", "not valid TOML"), (original.replace("2", "1", 1), "schema")):
    target.write_text(text)
    assert problem in record(target, status=1)
    assert target.read_text() == text
