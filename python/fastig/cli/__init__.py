"""The command line. A command imports what it needs when it runs, so that help is instant."""

import gc
import sys

from fastig._utils.extras import import_extra


def main() -> None:
    """Run the ``fastig`` script, which is installed even without the extra that it needs."""
    try:
        import_extra("click", "cli")
    except ModuleNotFoundError as error:
        sys.exit(f"Error: {error}")
    # Imports and rows allocate many objects and few cycles. The garbage collector would traverse
    # them repeatedly, and again at exit.
    gc.set_threshold(50_000)
    from fastig.cli.app import run_command

    status = run_command(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
