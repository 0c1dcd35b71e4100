import gc
import sys


def main() -> int:
    # Reading logs makes many small objects and few cycles, so searching for those can wait.
    gc.set_threshold(50_000)
    status = _run(sys.argv[1:])
    # Spares Python a last search for garbage on its way out: a tenth of a command's time.
    gc.freeze()
    return status


def _run(arguments: list[str]) -> int:
    # A hook must exit 0 whatever its arguments, so it never meets the argument parser.
    if arguments[:1] == ["hook"] and not {"-h", "--help"}.intersection(arguments):
        from cockpit.hooks import entry

        return entry.main(arguments[1:])
    if arguments == ["statusline"]:
        from cockpit.statusline.entry import main as draw

        return draw()
    from cockpit.cli import dispatch

    return dispatch.main(arguments)


if __name__ == "__main__":
    sys.exit(main())
