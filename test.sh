#!/usr/bin/env bash
# Runs every test. It needs Rust and Python 3.10 or later, and installs the rest into .venv.
set -euo pipefail
cd "$(dirname "$0")"

[ -d .venv ] || "${PYTHON:-python3}" -m venv .venv
source .venv/bin/activate
python -m pip install --quiet --disable-pip-version-check --no-compile -r crates/unbraid-py/tests/requirements.txt

cargo test --locked --workspace
maturin develop --locked --quiet
pytest --quiet
