"""Time `doxa score` beside its peers on the same prompts, and print the ratios. Loading is left out for all.

Each round runs every contender once, so that a slow spell of the machine falls on all of them.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
PROMPTS = 99


def workload(name: str) -> list[dict[str, Any]]:
    rows = [json.loads(line) for line in (HERE.parent / "data/grid.jsonl").read_text().splitlines()[:PROMPTS]]
    rng = random.Random(1)
    if name == "shuffled":
        rng.shuffle(rows)
    if name == "unshared":
        # As many distinct tokens as the grid has, with each prompt's words in an order of its own.
        rows = rows[:44]
        for message in (message for row in rows for message in row["messages"]):
            words = message["content"].split()
            message["content"] = " ".join(rng.sample(words, len(words)))
    return rows


def seconds(command: list[str]) -> float:
    messages = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return float(re.findall(r"(?:^|prompts in )([\d.]+) s", messages, re.MULTILINE)[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--workload", default="grid", choices=["grid", "shuffled", "unshared"])
    parser.add_argument("--f32", action="store_true", help="compare the f32 paths")
    parser.add_argument("--port", help="also time a llama-server with the same model on this port")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--doxa", default=str(HERE.parent.parent / "target/release/doxa"))
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = (str(Path(folder) / name) for name in ["ours.jsonl", "theirs.jsonl"])
        Path(ours).write_text("".join(json.dumps(row) + "\n" for row in workload(args.workload)))
        # The peers share a prefix only between neighbours, so they get shuffled prompts back in order.
        in_order = workload("grid" if args.workload == "shuffled" else args.workload)
        Path(theirs).write_text("".join(json.dumps(row) + "\n" for row in in_order))
        precision, dtype = ("f32", "float32") if args.f32 else ("auto", "bfloat16")
        transformers = [sys.executable, str(HERE / "score_transformers.py"), args.model, theirs, "--dtype", dtype]
        contenders = {
            "doxa": [args.doxa, "score", ours, "--model", args.model, "--precision", precision, "--no-cache"],
            "transformers": [*transformers, "--batch", "11", "--share-prefix"],
        }
        if args.port:
            contenders["llama-server"] = [sys.executable, str(HERE / "score_llama_server.py"), args.port, theirs]
        rounds = [{name: seconds(command) for name, command in contenders.items()} for _ in range(args.rounds)]

    medians = {name: statistics.median(times[name] for times in rounds) for name in contenders}
    for name, median in medians.items():
        every = ", ".join(f"{times[name]:.2f}" for times in rounds)
        print(f"{name:13} {median:7.2f} s  {median / medians['doxa']:5.2f} x doxa's time  ({every})")


if __name__ == "__main__":
    main()
