"""The program under test, which the variable PROTOPROFILE names."""

import os
import subprocess
from pathlib import Path


def run(*arguments: str | Path, exit_code: int = 0) -> bytes:
    command = [os.environ["PROTOPROFILE"], *arguments]
    ran = subprocess.run(command, capture_output=True, check=False)
    assert ran.returncode == exit_code, f"{arguments}: {ran.stderr.decode()}"
    return ran.stdout
