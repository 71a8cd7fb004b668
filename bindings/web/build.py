#!/usr/bin/env python3
"""Builds the web app: one HTML file that embeds the WebAssembly engine and needs no network.

It needs Rust's target wasm32-unknown-unknown, and clang and llvm-ar for the two codecs in C.
"""

import argparse
import base64
import gzip
import hashlib
import json
import os
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
# The scripts are joined in this order.
SCRIPTS = [
    "elements.js",
    "engine.js",
    "state.js",
    "steps.js",
    "folders.js",
    "giving.js",
    "opening.js",
    "chips.js",
    "menus.js",
    "status.js",
    "frame.js",
    "values.js",
    "downloads.js",
    "main.js",
]
# Every browser that the report runs in has WebAssembly's vector instructions.
COMPILER_FLAGS = "-C target-feature=+simd128"
# The command line has a stack of this size, and the limits on nesting count on it.
LINKER_FLAGS = ["-C", f"link-arg=-zstack-size={8 << 20}", "-C", "strip=symbols"]


def build_engine() -> bytes:
    command = ["cargo", "rustc", "--locked", "--release", "--package", "protoprofile-web"]
    command += ["--target", "wasm32-unknown-unknown", "--message-format=json-render-diagnostics"]
    environment = {
        "CC_wasm32_unknown_unknown": "clang",
        "AR_wasm32_unknown_unknown": "llvm-ar",
        "CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS": COMPILER_FLAGS,
        **os.environ,
    }
    done = subprocess.run(
        [*command, "--", *LINKER_FLAGS],
        check=False,
        cwd=TOP,
        env=environment,
        stdout=subprocess.PIPE,
    )
    if done.returncode != 0:
        raise SystemExit("the engine did not build; docs/web.md says what it needs")
    # Cargo prints a line of JSON for each thing that it has built, and the engine is the last.
    made = (json.loads(line).get("filenames", []) for line in done.stdout.splitlines())
    engines = [name for names in made for name in names if name.endswith(".wasm")]
    return Path(engines[-1]).read_bytes()


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def allowed_scripts(own_script: str) -> str:
    """The script hashes for the page's Content Security Policy.

    They include the hash of the report's script, since the report's frame inherits the policy.
    """
    digest = base64.b64encode(hashlib.sha256(own_script.encode()).digest()).decode()
    of_report = re.findall(r"'sha256-[^']+'", text_of(TOP / "src/output/page/page.html"))
    return " ".join([f"'sha256-{digest}'", *of_report])


def page(engine: bytes) -> str:
    """`page.html`, with each placeholder such as `/*style*/` replaced by its part."""
    script = "".join(text_of(HERE / "scripts" / name) for name in SCRIPTS)
    parts = {
        "digests": allowed_scripts(script),
        "style": text_of(HERE / "page.css"),
        "engine": base64.b64encode(gzip.compress(engine, mtime=0)).decode(),
        "worker": text_of(HERE / "worker/worker.js"),
        "script": script,
    }
    return re.sub(r"/\*(\w+)\*/", lambda found: parts[found[1]], text_of(HERE / "page.html"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=TOP / "target/protoprofile.html")
    output = parser.parse_args().output
    built = page(build_engine()).encode()
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(built)
    print(f"{output}: {len(built) / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
