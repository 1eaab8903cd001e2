"""Have networkx, igraph, graph-tool, NumPy and pandas write the files in files/, and record networkx's metrics."""

import json
from pathlib import Path

import graph_tool
import igraph
import networkx as nx
import numpy as np

HERE = Path(__file__).resolve().parent
FILES = HERE / "files"
EDGES = [(0, 1, 0.5), (1, 2, 2), (0, 2, -1.25), (2, 3, 1), (3, 4, 0.001)]
NAMES = ["ann", "Zoë", "room#4", "a&b", "<e>"]

numbered = nx.Graph()
numbered.add_weighted_edges_from(EDGES)
named = nx.relabel_nodes(numbered, dict(enumerate(NAMES)))
nx.set_edge_attributes(named, "dark red, or not", "colour")
nx.write_edgelist(numbered, FILES / "numbered.networkx.txt", data=False)
nx.write_edgelist(nx.Graph(list(numbered.edges)), FILES / "numbered.networkx-empty-data.txt")
nx.write_edgelist(named, FILES / "weighted.networkx-data.txt")
nx.write_edgelist(named, FILES / "weighted.networkx-data.csv", delimiter=",")
nx.write_weighted_edgelist(named, FILES / "weighted.networkx.tsv", delimiter="\t")
nx.write_graphml(named, FILES / "weighted.networkx.graphml")
nx.to_pandas_edgelist(named).to_csv(FILES / "weighted.pandas.csv")
nx.to_pandas_edgelist(named).to_csv(FILES / "weighted.pandas-german.csv", sep=";", decimal=",", index=False)
nx.write_gml(numbered, FILES / "refused.networkx.gml")
nx.write_pajek(numbered, FILES / "refused.networkx.net")
nx.to_pandas_adjacency(numbered).to_csv(FILES / "refused.pandas-matrix.csv")
np.savetxt(FILES / "numbered.numpy.txt", np.array(numbered.edges))

pairs, weights = [edge[:2] for edge in EDGES], [edge[2] for edge in EDGES]
graph = igraph.Graph(pairs, vertex_attrs={"name": NAMES}, edge_attrs={"weight": weights})
graph.write_edgelist(str(FILES / "numbered.igraph.txt"))
graph.write_ncol(str(FILES / "numbered.igraph.ncol"), names=None)
graph.write_graphml(str(FILES / "weighted.igraph.graphml"))
graph.write_lgl(str(FILES / "refused.igraph.lgl"), names=None, weights=None)
graph.write_dot(str(FILES / "refused.igraph.dot"))

tool = graph_tool.Graph(pairs, directed=False)
tool.vp["name"], tool.ep["weight"] = tool.new_vp("string", NAMES), tool.new_ep("double", weights)
tool.save(str(FILES / "weighted.graph-tool.graphml"))

measured = [nx.gnp_random_graph(60, 0.03, 1), nx.powerlaw_cluster_graph(60, 3, 0.5, 1), nx.gnp_random_graph(70, 0.5, 1)]
metrics = [
    {
        "edges": list(network.edges),
        "clustering": list(nx.clustering(network).values()),
        "components": [len(part) for part in nx.connected_components(network)],
    }
    for network in measured
]
(HERE / "networkx.json").write_text(json.dumps(metrics, separators=(",", ":")) + "\n")
