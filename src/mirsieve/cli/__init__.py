"""The command line: parse, call the library, print."""

import shlex
import sys
from collections.abc import Sequence

from mirsieve.core.errors import InputError

_BAD_INPUT, _INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    from cyclopts import CycloptsError

    from mirsieve.cli import panels, steps, terminal  # noqa: F401  # they add the commands
    from mirsieve.cli.app import COMMAND_LINE, app

    words = list(sys.argv[1:] if arguments is None else arguments)
    COMMAND_LINE.set(shlex.join(["mirsieve", *words]))
    try:
        app(words, exit_on_error=False, print_error=False)
    except (InputError, CycloptsError) as error:
        terminal.complain(str(error))
        return _BAD_INPUT
    except MemoryError:
        terminal.complain("There is not enough memory for this input. Try --jobs 1.")
        return 1
    except KeyboardInterrupt:
        terminal.complain("Interrupted. No half-written result was left.")
        return _INTERRUPTED
    return 0
