"""The command line: running a command, and turning what goes wrong into a message and an exit status."""

import io
import sys
import warnings
from collections.abc import Sequence

from cyclopts import CycloptsError, UnusedCliTokensError

from tiewise.cli.commands import app
from tiewise.cli.output import remark
from tiewise.cli.wording import of_formula, with_flags
from tiewise.errors import EstimationError, FormulaError, TiewiseError

DONE, NOT_FITTED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: remark(f"warning: {with_flags(str(message))}")
            command, given, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
            command(*given.args, **given.kwargs)
    except CycloptsError as error:
        hint = " Put a formula, or a name with spaces, in quotes." * isinstance(error, UnusedCliTokensError)
        problem = str(error).replace(
            "parameter --edges requires an argument", "needs EDGES: a file or a data set"
        )
        remark(f"{problem}{hint}\nSee: {' '.join(['tiewise', *(error.command_chain or ()), '--help'])}")
        return BAD_INPUT
    except TiewiseError as error:
        remark((of_formula if isinstance(error, FormulaError) else with_flags)(str(error)))
        return NOT_FITTED if isinstance(error, EstimationError) else BAD_INPUT
    except MemoryError:
        remark("The memory ran out. Use fewer terms, or a smaller network.")
        return NOT_FITTED
    except KeyboardInterrupt:
        return INTERRUPTED
    return DONE
