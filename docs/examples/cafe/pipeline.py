"""Ships a batch of events, builds the models, and syncs what has changed."""

from pathlib import Path

import weirline

HERE = Path(__file__).parent

with weirline.Project(HERE) as project:
    project.seed()
    shipped = project.ship((HERE / "events.jsonl").read_bytes().splitlines())
    built = project.build(select="customer_orders", sync=True)
    print(f"{shipped.stored} new events; {built.results[-1].message}")

with weirline.MetricStore(HERE) as store:
    print(store.get_metrics("loyalty", "customer", ["c1"]))
