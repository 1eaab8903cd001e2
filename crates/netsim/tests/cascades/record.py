"""Write graph_tool.json from the benchmark's graph-tool script. Needs graph-tool and networkx."""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx as nx

HERE = Path(__file__).resolve().parent
BENCHES = HERE.parents[3] / "benches"
KERNEL = BENCHES / "data/planted_kernel.csv"
NETWORKS = {
    "small world": nx.watts_strogatz_graph(30, 6, 0.1, seed=1),
    "hubs": nx.barabasi_albert_graph(150, 2, seed=1),
    "blocks": nx.planted_partition_graph(2, 40, 0.15, 0.01, seed=1),
}


def simulate(graph: nx.Graph, retention: bool, seed_fraction: float, steps: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        edges = Path(folder, "edges.csv")
        edges.write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in graph.edges))
        flags = ["--seed-fraction", str(seed_fraction), "--steps", str(steps), "--replicates", "20000"]
        command = [sys.executable, str(BENCHES / "peers/cascade_graph_tool.py"), str(edges), str(KERNEL), *flags]
        found = json.loads(subprocess.check_output(command + ["--retention"] * retention))
    settings = {"retention": retention, "seed_fraction": seed_fraction, "steps": steps}
    return settings | {"mean": found["mean"], "se": found["se"]}


rows = list(csv.DictReader(KERNEL.read_text().splitlines()))
recorded = {
    "adopt": [float(row["p_adopt"]) for row in rows],
    "retain": [float(row["p_retain"]) for row in rows],
    "networks": [
        {
            "name": name,
            "nodes": len(graph),
            "edges": list(graph.edges),
            "runs": [simulate(graph, True, 0.1, 20), simulate(graph, False, 0.2, 5)],
        }
        for name, graph in NETWORKS.items()
    ],
}
(HERE / "graph_tool.json").write_text(json.dumps(recorded, separators=(",", ":")) + "\n")
