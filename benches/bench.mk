# `make bench`: release builds of weirline, measured beside dbt 2.0.
# Options go to run.py, as in: make bench BENCH_ARGS='--work parse --repeats 9'

BENCH_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/weirline/bench
BENCH_DBT_VERSION := 2.0.0a4
BENCH_DUCKDB_VERSION := 2.0.0-r.1

BENCH_VENV := $(BENCH_CACHE)/weirline
BENCH_DBT := $(BENCH_CACHE)/dbt-$(BENCH_DBT_VERSION)
BENCH_DUCKDB := $(BENCH_CACHE)/duckdb-$(BENCH_DUCKDB_VERSION)
BENCH_PLATFORM = linux-$(shell node -p process.arch)

.PHONY: bench
bench: $(BENCH_VENV)/ready $(BENCH_DBT)/ready $(BENCH_DUCKDB)/ready
	cargo build --release --features cli -p weirline
	$(BENCH_VENV)/bin/pip install --quiet .
	$(BENCH_VENV)/bin/python benches/run.py \
		--weirline $(or $(CARGO_TARGET_DIR),target)/release/weirline \
		--dbt $(BENCH_DBT)/bin/dbt \
		--libduckdb $(BENCH_DUCKDB)/node_modules/@duckdb/node-bindings-$(BENCH_PLATFORM)/libduckdb.so \
		$(BENCH_ARGS)

$(BENCH_VENV)/ready:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet duckdb
	touch $@

$(BENCH_DBT)/ready:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet dbt-core==$(BENCH_DBT_VERSION)
	touch $@

$(BENCH_DUCKDB)/ready:
	npm install --silent --prefix $(@D) @duckdb/node-bindings@$(BENCH_DUCKDB_VERSION)
	touch $@
