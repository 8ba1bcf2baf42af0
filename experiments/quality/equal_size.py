"""Held-out scores of each selector's subsets of at most 5, 10, 20 and 40 features."""

from pathlib import Path

import click
import pandas as pd

from experiments.harness import experiment, publish
from experiments.quality import ours, peers, protocol
from experiments.quality.protocol import cached_judge, judge, run

PEERS = {
    "F-test": peers.f_test,
    "mRMR": peers.mrmr,
    "trees": peers.trees,
    "RFE": peers.rfe,
    "L1 path": peers.l1_path,
}
BASELINES = {"SFFS": ours.sffs, "MIC-PCFS": ours.mic_pcfs}

#: Tables, fold seed, and the methods beside evofs.
PARTS = {
    "tuned": (protocol.TUNED, 1, PEERS | BASELINES),
    "new_folds": (protocol.TUNED, 7, PEERS),
    "also_tuned": (protocol.ALSO_TUNED, 1, PEERS),
    "regression": (protocol.TUNED_NUMBERS, 1, PEERS),
    "also_tuned_regression": (protocol.ALSO_TUNED_NUMBERS, 1, PEERS),
    "unseen": (protocol.UNSEEN, 1, PEERS),
    "unseen_regression": (protocol.UNSEEN_NUMBERS, 1, PEERS),
}


@experiment
@click.option("--part", "names", type=click.Choice(list(PARTS)), multiple=True, default=list(PARTS))
def main(data: Path, out: Path, quick: bool, names: tuple[str, ...]) -> None:
    parts = {"quick": (("sonar",), 1, {"RFE": peers.rfe})} if quick else {name: PARTS[name] for name in names}
    for part, (tables, seed, others) in parts.items():
        tables = protocol.written(data, tables) if part.startswith("unseen") else tables
        methods = [(name, cached_judge(out), method) for name, method in others.items()]
        methods.append(("evofs", judge, ours.evofs))
        rows = run([(*method, table, seed) for method in methods for table in tables], data, quick)
        by_table = rows.pivot_table("score", "table", "method", sort=False)
        by_size = rows.pivot_table("score", "size", "method", sort=False).rename("mean at {}".format)
        summary = pd.concat([by_table, by_table.mean().to_frame("mean").T, by_size])
        summary["lead"] = summary["evofs"] - summary[[name for name in others if name in PEERS]].max(axis=1)
        publish(summary.round(2).reset_index(names="table"), out, f"equal_size_{part}")


if __name__ == "__main__":
    main()
