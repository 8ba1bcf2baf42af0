"""The whole default ``evofs compare`` on Emo-DB, with the speakers as groups."""

import json
from pathlib import Path

import pandas as pd

from experiments.harness import experiment, publish
from experiments.speed.select import command


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    table = (data / "emodb" / "emodb_is09.parquet", "--target", "emotion", "--group", "speaker", "--json")
    if not quick:
        command("select", *table)  # Fills the cache of compiled code.
    less = ("--methods", "f-test", "--models", "logit", "--jobs", 1) if quick else ()
    seconds, output = command("compare", *table, *less)
    methods = pd.DataFrame(json.loads(output)["methods"]).drop(columns="error")
    publish(methods.assign(whole_run_seconds=seconds), out, "compare")


if __name__ == "__main__":
    main()
