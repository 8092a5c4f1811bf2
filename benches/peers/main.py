"""Times this crate and its peers on the same data and one core, and checks that they agree."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import ours
from common import Absent
from figures import Figure, faults, measure
from report import Result, markdown
from rows import ROWS


def main() -> None:
    args = _arguments()
    built_here = not (args.peers_only or args.ours)
    program = ours.build() if built_here else args.ours and args.ours.resolve()
    # Threads and programs started from here on inherit the core.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    saved = json.loads(args.load_peers.read_text()) if args.load_peers else {}
    results: list[Result] = []
    failures: list[str] = []
    for name in args.rows or ROWS:
        row = ROWS[name]
        try:
            problem = row.problem()
        except Absent as reason:
            print(f"{name} is skipped: {reason}", file=sys.stderr)
            continue
        peers = [Figure(**fields) for fields in saved.get(name, [])]
        for peer in [] if peers else row.peers:
            print(f"{name}: {peer.name}", file=sys.stderr)
            peers.append(measure(peer.name, peer.ranked, row.task, peer.prepare(problem)))
        if args.save_peers:
            saved[name] = [asdict(figure) for figure in peers]
            args.save_peers.write_text(json.dumps(saved))

        mine = None
        with TemporaryDirectory() as scratch:
            folder = (args.keep or Path(scratch)) / name
            ours.write(problem, folder)
            if program:
                print(f"{name}: rethinking", file=sys.stderr)
                run = ours.prepare(program, row.task, folder, problem.parameters)
                mine = measure("rethinking", True, row.task, run)
        for figure in peers + ([mine] if mine else []):
            failures += [f"{name}: {fault}" for fault in faults(figure, peers[0])]
        results.append(Result(row, problem.source, peers, mine))

    print(markdown(results, built_here))
    if failures:
        raise SystemExit("\n".join(["The answers fail their checks:", *failures]))


def _arguments() -> Namespace:
    parser = ArgumentParser(prog="benches/peers/run", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", choices=ROWS, help="any of: %(choices)s")
    side = parser.add_mutually_exclusive_group()
    side.add_argument("--ours", type=Path, metavar="PATH", help="use this build of `versus`")
    side.add_argument("--peers-only", action="store_true", help="leave this crate out")
    for option, metavar, purpose in (
        ("--keep", "DIR", "keep each row's model and data in DIR/ROW"),
        ("--save-peers", "FILE", "write the peers' figures and answers"),
        ("--load-peers", "FILE", "reuse the peers' figures and answers for the rows in FILE"),
    ):
        parser.add_argument(option, type=Path, metavar=metavar, help=purpose)
    args = parser.parse_args()
    for file in (args.ours, args.load_peers):
        if file and not file.is_file():
            parser.error(f"{file} is not a file")
    return args


if __name__ == "__main__":
    main()
