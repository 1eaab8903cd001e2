"""Time `doxa cascade` beside graph-tool on the same edge lists, check that they agree, and print the ratios.

Doxa's time is that of the whole command, with reading the file and measuring its clustering. graph-tool's is that of
the simulation alone, at its better thread count. Doxa gets more replicates, so that both run for some seconds.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import networkx as nx

HERE = Path(__file__).resolve().parent
TARGET = HERE.parent.parent / "target"
KERNEL = str(HERE.parent / "data/planted_kernel.csv")
STEPS = 20
FLAGS = ["--retention", "--seed-fraction", "0.1", "--steps", str(STEPS)]
PEER_UPDATES = 40_000_000
DOXA_FACTOR = 25


def small_world(nodes: int) -> Path:
    path = TARGET / f"watts_strogatz_{nodes}.csv"
    if not path.exists():
        edges = nx.watts_strogatz_graph(nodes, 6, 0.1, seed=1).edges
        path.write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in edges))
    return path


def peer(edges: Path, replicates: int, threads: int) -> dict[str, float]:
    script = [sys.executable, str(HERE / "cascade_graph_tool.py"), str(edges), KERNEL]
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    return json.loads(subprocess.check_output([*script, *FLAGS, "--replicates", str(replicates)], env=environment))


def compare(doxa: str, edges: Path) -> None:
    command = [doxa, "cascade", "--graph", str(edges), "--kernel", KERNEL, *FLAGS, "--json", "--replicates"]
    updates = STEPS * json.loads(subprocess.check_output([*command, "1"]))["graph"]["nodes"]
    replicates = max(2, PEER_UPDATES // updates)
    # On a small network its threads can spend nearly all their time waiting, so the trial is short.
    trial = max(1, replicates // 200)
    threads = min({1, os.cpu_count() or 1}, key=lambda threads: peer(edges, trial, threads)["seconds"])
    theirs = peer(edges, replicates, threads)

    start = time.perf_counter()
    output = subprocess.check_output([*command, str(DOXA_FACTOR * replicates)])
    seconds = time.perf_counter() - start
    finals = json.loads(output)["final_fraction"]

    our_rate, their_rate = updates * len(finals) / seconds, updates * replicates / theirs["seconds"]
    mean, error = statistics.fmean(finals), statistics.stdev(finals) * (1 / len(finals) + 1 / replicates) ** 0.5
    print(
        f"{edges.name}: {our_rate / 1e6:.0f} against {their_rate / 1e6:.1f} million updates a second, "
        f"{our_rate / their_rate:.1f}x; mean final fraction {mean:.4f} against {theirs['mean']:.4f}, "
        f"{abs(mean - theirs['mean']) / error:.1f} standard errors apart"
    )
    if abs(mean - theirs["mean"]) > 4 * error:
        sys.exit("the results disagree")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", nargs="*", type=Path, help="further CSV files, such as SNAP's lastfm_asia_edges.csv")
    parser.add_argument("--doxa", default=str(TARGET / "release/doxa"))
    args = parser.parse_args()
    for edges in [small_world(30), *args.edges, small_world(1_000_000)]:
        compare(args.doxa, edges)


if __name__ == "__main__":
    main()
