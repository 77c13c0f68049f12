"""Starts the command."""

import gc


def main() -> None:
    # What the imports make lives for good, so collecting it, now or at exit, only costs time.
    gc.disable()
    from ptesim import cli

    gc.freeze()
    gc.enable()
    cli.main()


if __name__ == "__main__":
    main()
