"""Holds the convergence check to kernels whose barriers are known to converge or not."""

import re
import subprocess


def check_soundness(cases, least_accepted):
    """Each case is a kernel on one line, and whether it converges. More than the share
    `least_accepted` of those that do must be accepted."""
    module = "\n".join(text for text, _ in cases)
    command = ["fam-opt", "--family-check-convergence"]
    errors = subprocess.run(
        command, input=module, capture_output=True, text=True, check=False
    ).stderr
    refused = {
        int(line) for line in re.findall(r":(\d+):\d+: error: 'family.barrier \w+' needs", errors)
    }
    assert errors.count("error:") == len(refused), errors
    for line, (text, converges) in enumerate(cases, 1):
        assert converges or line in refused, f"a divergent barrier was accepted: {text}"
    convergent = sum(converges for _, converges in cases)
    accepted = len(cases) - len(refused)
    # Refusing everything would be sound too.
    assert accepted > least_accepted * convergent, (accepted, convergent)
    print(f"refused all {len(cases) - convergent} divergent barriers, accepted {accepted} others")
