"""The CPU time of building the wheel, beside that of a git revision: `build_time.py REVISION [SHARE]`.

Each is built as a user's pip would build it, in a new environment. Fails above SHARE of the revision's time.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def build_seconds(source):
    before = os.times()
    with tempfile.TemporaryDirectory() as wheels:
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", wheels, source],
            env=os.environ | {"CCACHE_DISABLE": "1"},
            check=True,
        )
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision")
    parser.add_argument("share", type=float, nargs="?", default=0.8)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", arguments.revision], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        theirs = build_seconds(folder)
    ours = build_seconds(ROOT)
    print(f"{ours:.1f} s of CPU, against {theirs:.1f} s for {arguments.revision}: {ours / theirs:.0%}")
    return int(ours > arguments.share * theirs)


if __name__ == "__main__":
    sys.exit(main())
