"""The command line: parse, call the library, print."""

import shlex
import sys
from collections.abc import Sequence

from mirsieve.core.errors import InputError

_BAD_INPUT, _INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    from cyclopts import CycloptsError

    from mirsieve.cli import terminal
    from mirsieve.cli.parser import parser

    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        parser(shlex.join(["mirsieve", *words]))(words, exit_on_error=False, print_error=False)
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
