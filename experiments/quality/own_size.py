"""What the default pick loses to all columns, beside selectors that also choose their own size."""

from functools import partial
from pathlib import Path

import click

from experiments.harness import experiment, publish
from experiments.quality import ours, peers
from experiments.quality.protocol import TUNED, UNSEEN, cached_judge, judge, run, written

#: These peers take minutes on each of the smaller tables, and hours on the others.
RFECV_TABLES = ("sonar", "lsvt", "musk1", "movement_libras")
BORUTA_TABLES = ("sonar", "lsvt", "musk1")
GENETIC_TABLES = ("sonar", "lsvt", "colon")


@experiment
@click.option("--peers", "with_peers", is_flag=True, help="Also RFECV, Boruta and a genetic search: slow.")
@click.option("--seed", "seeds", multiple=True, default=[1, 2, 3], help="Of the folds. May be repeated.")
@click.option("--unseen", is_flag=True, help="The tables that no tuning saw, of those that DATA holds.")
def main(data: Path, out: Path, quick: bool, with_peers: bool, seeds: tuple[int, ...], unseen: bool) -> None:
    tables = written(data, UNSEEN) if unseen else TUNED
    tables, seeds = (("sonar",), seeds[:1]) if quick else (tables, seeds)
    slow = [
        ("RFECV", peers.rfecv, RFECV_TABLES),
        ("Boruta", peers.boruta, BORUTA_TABLES),
        ("genetic", partial(peers.genetic, out), GENETIC_TABLES),
    ]
    jobs = [
        (name, cached_judge(out), method, table, seed)
        for name, method, some in slow
        for table in some
        for seed in seeds
        if with_peers and not (quick or unseen)
    ]
    jobs += [("evofs", judge, ours.default_pick, table, seed) for table in tables for seed in seeds]
    jobs += [("all", cached_judge(out), peers.all_columns, table, seed) for table in tables for seed in seeds]
    rows = run(jobs, data, quick)

    scores, kept = (rows.pivot_table(value, "table", "method").round(1) for value in ("score", "kept"))
    table = scores.join(kept.add_suffix(" kept")).assign(
        loss=scores["all"] - scores["evofs"], percent_kept=100 * kept["evofs"] / kept["all"]
    )
    table.loc["median", ["loss", "percent_kept"]] = table[["loss", "percent_kept"]].median()
    publish(table.reset_index(), out, "own_size")
    scores = rows.pivot_table("score", ["seed", "table"], "method")
    by_seed = (scores["all"] - scores["evofs"]).groupby("seed")
    publish(by_seed.agg(["median", "max"]).reset_index(), out, "own_size_loss_by_seed")


if __name__ == "__main__":
    main()
