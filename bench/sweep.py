#!/usr/bin/env python3
"""Puts each call's time beside the best peer's and the floor, the worst gap last.

The floor is the longer of the flops at the GEMM kernel's rate and the bytes at the bus's. The defaults are an H100's
with 16 cores. The calls come from `hoist bench` at freshly drawn sizes, or from a HOIST_LOG=calls file.
"""

import argparse
import json
import random
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

ENTRY_BYTES = {"s": 4, "d": 8, "c": 8, "z": 16}


@dataclass
class Call:
    name: str
    sizes: tuple[int, ...]
    seconds: float
    flops: float
    moved_bytes: float
    fresh_bytes: float = 0
    remark: str = ""
    ratio: float | None = None

    def shape(self) -> str:
        return "x".join(map(str, self.sizes))

    def floor(self, rates: argparse.Namespace) -> float:
        kernel: float = rates.single if self.name[0] in "sc" else rates.double
        moving: float = (self.moved_bytes - self.fresh_bytes) / rates.bus + self.fresh_bytes / rates.fresh
        return max(self.flops / kernel / 1e12, moving / 1e9)


def draw_sizes(options: argparse.Namespace) -> Iterator[str]:
    """An odd size from each of `count` stretches of equal ratio."""
    draw = random.Random(options.seed)
    low, high = options.range
    for stretch in range(options.count):
        size = int(low * (high / low) ** ((stretch + draw.random()) / options.count)) | 1
        shape = [size] * 3
        if options.thin:
            shape[stretch % 3] = draw.randrange(101, 900, 2)
        yield "x".join(map(str, shape))


def fresh_bytes(name: str, sizes: tuple[int, ...]) -> float:
    """The size of a Level-3 output that is not read."""
    entries = sizes[0] ** 2 / 2 if name.endswith(("k", "gemmt")) else sizes[0] * sizes[1] if name.endswith("mm") else 0
    return 0 if name.endswith("trmm") else entries * ENTRY_BYTES[name[0]]


def from_bench(options: argparse.Namespace, bench_options: list[str]) -> Iterator[Call]:
    command = [options.hoist, "bench", *bench_options, "--json", "--sizes", ",".join(draw_sizes(options))]
    cases = defaultdict(list)
    bench = subprocess.run(command, check=False, stdout=subprocess.PIPE)
    if not bench.stdout:
        raise SystemExit(bench.returncode)
    for row in json.loads(bench.stdout):
        cases[row["routine"], row["flags"], tuple(row["sizes"])].append(row)
    for (name, flags, sizes), (ours, *others) in cases.items():
        if ours["status"] == "missing":
            continue
        if ours["status"] != "ok":
            print(name, flags, sizes, ours["status"], ours.get("message", ""))
            continue
        best = min((row for row in others if row["status"] == "ok"), key=lambda row: row["seconds"], default=None)
        ratio = best["ratio"] if best else None
        remark = ours["route"] + (f", {ratio:.2f} times {best['library']}" if best else "")
        fresh = fresh_bytes(name, sizes) if "--fresh-outputs" in bench_options else 0
        flops = 1e9 * ours["gflops"] * ours["seconds"]
        label = f"{name}:{flags}".rstrip(":")
        yield Call(label, sizes, ours["seconds"], flops, ours.get("bytes", 0), fresh, remark, ratio)


def from_log(path: str) -> Iterable[Call]:
    best: dict[tuple[str, tuple[int, ...]], Call] = {}
    with open(path) as log:
        for line in log:
            field = dict(word.split("=", 1) for word in line.split() if "=" in word)
            if field.get("route") == "device":
                sizes = tuple(int(field[size]) for size in ("m", "n", "k", "nrhs") if size in field)
                seconds, flops, moved = (float(field[key]) for key in ("seconds", "flops", "bytes"))
                call = Call(field["routine"], sizes, seconds, flops, moved, remark=field["api"])
                key = call.name, sizes
                best[key] = min(best.get(key, call), call, key=lambda each: each.seconds)
    return best.values()


def print_spread(figure: str, values: dict[str, float]) -> None:
    """`values` has a figure for each label."""
    if values:
        low, high = min(values, key=values.__getitem__), max(values, key=values.__getitem__)
        median = statistics.median(values.values())
        print(f"{figure} of {len(values)}: {values[low]:.2f} ({low}) to {values[high]:.2f} ({high}), median {median:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to hoist bench.", allow_abbrev=False)
    parser.add_argument("--log", help="read this log, and run nothing")
    parser.add_argument("--hoist", default="hoist", help="the command")
    parser.add_argument("--range", type=int, nargs=2, default=(500, 20000), help="of the sizes")
    parser.add_argument("--count", type=int, default=4, help="of the sizes")
    parser.add_argument("--thin", action="store_true", help="make one dimension a few hundred")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--single", type=float, default=88, help="TFLOP/s")
    parser.add_argument("--double", type=float, default=57, help="TFLOP/s")
    parser.add_argument("--bus", type=float, default=49, help="GB/s, both ways together; 31 with 4 cores")
    parser.add_argument("--fresh", type=float, default=27, help="GB/s into pages that were never touched")
    options, bench_options = parser.parse_known_args()

    calls = list(from_log(options.log) if options.log else from_bench(options, bench_options))
    print(f"{'routine':12} {'size':>18} {'ms':>9} {'floor':>9} {'gap':>6}")
    for call in sorted(calls, key=lambda each: each.seconds / each.floor(options)):
        floor = call.floor(options)
        print(f"{call.name:12} {call.shape():>18} {1e3 * call.seconds:9.2f} {1e3 * floor:9.2f} {call.seconds / floor:6.2f}", call.remark)
    labelled = {f"{call.name} {call.shape()}": call for call in calls}
    print_spread("gaps", {label: call.seconds / call.floor(options) for label, call in labelled.items()})
    print_spread("ratios", {label: call.ratio for label, call in labelled.items() if call.ratio})


if __name__ == "__main__":
    main()
