"""What the default pick loses to all columns, beside selectors that also choose their own size."""

from functools import partial
from pathlib import Path

import click

from experiments.harness import experiment, publish
from experiments.quality import ours, peers
from experiments.quality.protocol import TUNED, cached_judge, judge, run

#: These peers take minutes on each of the smaller tables, and hours on the others.
RFECV_TABLES = ("sonar", "lsvt", "musk1", "movement_libras")
BORUTA_TABLES = ("sonar", "lsvt", "musk1")
GENETIC_TABLES = ("sonar", "lsvt", "colon")


@experiment
@click.option("--peers", "with_peers", is_flag=True, help="Also RFECV, Boruta and a genetic search: slow.")
def main(data: Path, out: Path, quick: bool, with_peers: bool) -> None:
    tables = ("sonar",) if quick else TUNED
    slow = [
        ("RFECV", peers.rfecv, RFECV_TABLES),
        ("Boruta", peers.boruta, BORUTA_TABLES),
        ("genetic", partial(peers.genetic, out), GENETIC_TABLES),
    ]
    jobs = [
        (name, cached_judge(out), method, table, 1)
        for name, method, some in slow
        for table in some
        if with_peers and not quick
    ]
    jobs += [("evofs", judge, ours.default_pick, table, 1) for table in tables]
    jobs += [("all", cached_judge(out), peers.all_columns, table, 1) for table in tables]
    rows = run(jobs, data, quick)

    scores, kept = (rows.pivot_table(value, "table", "method").round(1) for value in ("score", "kept"))
    table = scores.join(kept.add_suffix(" kept")).assign(
        loss=scores["all"] - scores["evofs"], percent_kept=100 * kept["evofs"] / kept["all"]
    )
    table.loc["median", ["loss", "percent_kept"]] = table[["loss", "percent_kept"]].median()
    publish(table.reset_index(), out, "own_size")


if __name__ == "__main__":
    main()
