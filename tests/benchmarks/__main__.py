"""Runs benchmarks by name, each in a process of its own: all of them, or with `peers` those beside a peer."""

import subprocess
import sys
import time

PEERS = ["chat", "prose", "browser", "shop", "large_page", "checks"]
OTHERS = ["chat --cases 50 1000 50000", "judge", "commands", "report", "sheets", "admin", "alerts"]

names = PEERS if sys.argv[1:] == ["peers"] else sys.argv[1:] or PEERS + OTHERS
failed, started = [], time.monotonic()
for name in names:
    print(f"\n== {name}, at {time.monotonic() - started:.0f} s", flush=True)
    if subprocess.run([sys.executable, "-m", *f"tests.benchmarks.{name}".split()]).returncode:
        failed.append(name)
print(f"\nAll took {time.monotonic() - started:.0f} s.")
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
