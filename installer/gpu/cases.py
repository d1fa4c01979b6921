"""Runs numbered cases and prints the same lines as `tensordesk-selftest --from`, which report.py follows."""

import argparse
from collections.abc import Callable, Iterable

import tensordesk as td

Case = tuple[str, Callable[[], None]]


class MismatchError(Exception):
    """An answer differs from its reference."""


def can(device: str, operation: str, *arguments: object, **settings: object) -> bool:
    try:
        td.infer(operation, *arguments, device=device, **settings)
    except td.UnsupportedError:
        return False
    return True


def run(description: str | None, cases_of: Callable[[str], Iterable[Case]]) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--device", required=True, metavar="D")
    parser.add_argument("--from", dest="first", type=int, default=1, metavar="N", help="the first case")
    options = parser.parse_args()
    td.zeros(1, "float32", device=options.device)  # A device that is unavailable says why.
    passed = failed = 0
    for number, (name, body) in enumerate(cases_of(options.device), 1):
        if number < options.first:
            continue
        print("case", number, name, flush=True)
        try:
            body()
            passed += 1
        except Exception as error:  # Whatever a library raises belongs in the report.
            failed += 1
            print(f"  FAILED {name}: {type(error).__name__}:", *str(error).split(), flush=True)
            # A card that has faulted raises again here, and the next case gets a new process.
            td.zeros(1, "float32", device=options.device)
    print(f"  {passed} of {passed + failed} cases passed")
    return 1 if failed else 0
