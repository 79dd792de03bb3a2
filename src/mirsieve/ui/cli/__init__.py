"""The command line: parse, call the library, print."""

import atexit
import gc
import shlex
import sys
from collections.abc import Sequence

from mirsieve.core.errors import InputError

_BAD_INPUT, _INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status.

    Without ``arguments`` it is the process's own command, and may tune the process and fork it.
    """
    if arguments is None:
        # Importing makes some 500,000 objects that are never garbage, nor worth a look at exit.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)

    from cyclopts import CycloptsError, MissingArgumentError

    from mirsieve.ui.cli import terminal
    from mirsieve.ui.cli.actions import INVOCATION, Invocation
    from mirsieve.ui.cli.parser import parser

    words = list(sys.argv[1:] if arguments is None else arguments)
    INVOCATION.set(Invocation(shlex.join(["mirsieve", *words]), owns_process=arguments is None))
    try:
        parser()(words, exit_on_error=False, print_error=False)
    except MissingArgumentError as error:
        is_input = error.argument is not None and error.argument.field_info.is_positional_only
        advice = " Put it before the options: one that takes a list takes every word after it."
        terminal.complain(str(error) + (advice if is_input and len(words) > 2 else ""))
        return _BAD_INPUT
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
