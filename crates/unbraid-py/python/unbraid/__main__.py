"""The `unbraid` command."""

import sys

from unbraid._core import run_command


def main() -> int:
    """Run the command line in `sys.argv`, and return its exit status."""
    return run_command(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
