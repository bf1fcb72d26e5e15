"""The time and memory of one statement in a fresh process. Linux only."""

import json
import os
import subprocess
import sys
import textwrap

_PROBE = """
import json, re, time

def read_kilobytes(field):
    return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])

with open("/proc/self/clear_refs", "w") as file:
    file.write("5")  # Reset the peak RSS, to exclude the setup.
before, start = read_kilobytes("VmRSS"), time.perf_counter()
{statement}
seconds, peak = time.perf_counter() - start, read_kilobytes("VmHWM")
print(json.dumps([seconds, 1024 * (peak - before), 1024 * peak]))
"""


def measure_peak_memory(setup, statement):
    """Return the seconds of ``statement``, its peak RSS increase and the peak RSS, in bytes."""
    script = textwrap.dedent(setup) + _PROBE.format(statement=statement)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return json.loads(subprocess.check_output([sys.executable, "-c", script], env=environment))
