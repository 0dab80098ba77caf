"""The `tiewise` command. It stands outside the package so that it runs before the package's slow imports."""

import signal


def main() -> int:
    # Left to the system, Ctrl-C ends the process at once and in silence, even inside an import or the compiler.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from tiewise import cli

    return cli.main()
