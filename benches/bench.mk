# `make bench`: release builds of weirline, measured beside dbt 2.0.
# Options go to run.py, as in: make bench BENCH_ARGS='--work parse --repeats 9'

BENCH_DBT_VERSION := 2.0.0a4
BENCH_DBT := $(CACHE)/dbt-$(BENCH_DBT_VERSION)
BENCH_VENV := $(CACHE)/bench-venv

.PHONY: bench
bench: claim-cache $(NODE_MODULES) $(BENCH_DBT)/bin/dbt
	cargo build --locked --release --features cli -p weirline
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet . sqlglot
	$(BENCH_VENV)/bin/python benches/run.py \
		--weirline $(CARGO_TARGET_DIR)/release/weirline \
		--dbt $(BENCH_DBT)/bin/dbt \
		--libduckdb $(DUCKDB) \
		$(BENCH_ARGS)

$(BENCH_DBT)/bin/dbt:
	$(PYTHON) -m venv $(BENCH_DBT)
	$(BENCH_DBT)/bin/pip install --quiet dbt-core==$(BENCH_DBT_VERSION)

# `make bench-incremental`: incremental runs against rebuilds, and `diff` against a join.
# Options go to incremental.py, as in: make bench-incremental BENCH_ARGS='--events 2000000'
.PHONY: bench-incremental
bench-incremental: claim-cache $(NODE_MODULES)
	cargo build --locked --release --features cli -p weirline
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet 'duckdb>=2.0,<3'
	$(BENCH_VENV)/bin/python benches/incremental.py \
		--weirline $(CARGO_TARGET_DIR)/release/weirline \
		--libduckdb $(DUCKDB) \
		$(BENCH_ARGS)

# `make bench-across`: `diff` between PostgreSQL and DuckDB, beside reladiff.
.PHONY: bench-across
bench-across: claim-cache $(NODE_MODULES)
	cargo build --locked --release --features cli -p weirline
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet 'duckdb>=2.0,<3' psycopg2-binary reladiff==0.6.0
	$(PYTHON) tests/services/with_servers.py --only=postgres $(BENCH_VENV)/bin/python benches/across.py \
		--weirline $(CARGO_TARGET_DIR)/release/weirline \
		--reladiff $(BENCH_VENV)/bin/reladiff \
		--libduckdb $(DUCKDB) \
		$(BENCH_ARGS)

# `make bench-operating`: the anomaly detector beside z-scores, the history's cost, and Airflow's DAGs.
.PHONY: bench-operating
bench-operating: claim-cache
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet . apache-airflow==3.3.2
	$(BENCH_VENV)/bin/python benches/monitors.py $(BENCH_ARGS)
	$(BENCH_VENV)/bin/python benches/operating.py

# `make bench-catalog`: the site of 12,000 models, beside dbt 2.0's `parse`.
.PHONY: bench-catalog
bench-catalog: claim-cache $(NODE_MODULES) $(CATALOG_MODULES) $(BENCH_DBT)/bin/dbt
	cargo build --locked --release --features cli -p weirline
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet 'duckdb>=2.0,<3'
	$(PYTHON) tests/services/with_chromium.py $(BENCH_VENV)/bin/python benches/catalog.py \
		--weirline $(CARGO_TARGET_DIR)/release/weirline \
		--dbt $(BENCH_DBT)/bin/dbt \
		--libduckdb $(DUCKDB) \
		$(BENCH_ARGS)

# `make bench-online`: `sync`, lookups and `ship`, with a million entities.
.PHONY: bench-online
bench-online: packages
	cargo build --locked --release --features cli -p weirline
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet --force-reinstall dist/*.whl
	npm install --silent --prefix $(BENCH_VENV) dist/*.tgz
	$(PYTHON) tests/services/with_servers.py --only=mongodb,opensearch $(BENCH_VENV)/bin/python benches/online.py \
		--weirline $(CARGO_TARGET_DIR)/release/weirline \
		--libduckdb $(DUCKDB) \
		--node-package $(BENCH_VENV)/node_modules/weirline \
		$(BENCH_ARGS)
