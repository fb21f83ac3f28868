PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# Each core has a worker, so further threads would only wait for each other.
PYTEST = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto
LOWEST = build/lowest
# Which tests `make test-lowest` runs. The recorded results hold for the locked versions only.
LOWEST_TESTS ?= -k "not recorded"
# More arguments for snakemake, as in: make figures ARGS="--config scale=quick"
ARGS ?=
REPORT = --report results/report.html --report-after-run
VERDICTS = claims.csv checks.csv claims.md
PRIVACY = headline.csv training.csv formats.csv scores.csv patterns.csv attacks.csv targets.csv speed.csv

.PHONY: figures test test-extended test-cluster install-spark test-lowest check lint record install jars lock reference reference-spark reference-spark-streaming reference-leaderboard reference-consumer-speed

figures: install
	$(BIN)/snakemake --cores all $(if $(filter -n --dry-run,$(ARGS)),,$(REPORT)) $(ARGS)

test: lint
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint
	$(PYTEST)

# The quick part of `make test`, for everyday use.
check: lint
	$(PYTEST) -q -m "not slow and not thorough and not cluster"

# The further runs of the workflow, which would take `make test` past ten minutes.
test-extended: install
	$(PYTEST) -m extended

# Test on Spark with separate executors, some of which are killed. Needs Java.
test-cluster: install-spark
	$(BIN)/pytest -m cluster

# Test with the lowest versions that pyproject.toml allows, in an environment of their own. Needs uv.
test-lowest:
	uv venv --quiet --clear --seed --python 3.11 $(LOWEST)
	uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --extra workflow \
		pyproject.toml --output-file $(LOWEST)/versions.txt
	uv pip install --quiet --python $(LOWEST) --compile-bytecode \
		--constraint $(LOWEST)/versions.txt --editable ".[workflow,cluster,dev]"
	@# Python would read this folder's list of plug-ins, long after it has become outdated.
	rm -rf cep_pac.egg-info
	$(LOWEST)/bin/python tests/lower_bounds.py
	$(LOWEST)/bin/pytest -n auto $(LOWEST_TESTS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	@# The tests start hundreds of interpreters, which should not each compile our code.
	$(BIN)/python -m compileall -q pac baselines

# Record the seeded results again, after a change that is meant to alter them.
record: install
	$(BIN)/pytest -k recorded --snapshot-update

install: $(VENV)/.installed

$(VENV)/.installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

# PySpark is a download of 450 MB, so `install` leaves it out, and its tests are then skipped.
install-spark: $(VENV)/.installed-spark

$(VENV)/.installed-spark: requirements-spark.lock | install
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --requirement $<
	touch $@

# Flink's jars, without which its tests are skipped. Needs a JDK.
jars: install
	$(BIN)/snakemake fetch_flink --cores 1

# Needs uv.
lock:
	uv pip compile --quiet --universal --no-header --no-annotate --python-version 3.11 \
		--all-extras --no-emit-package pyspark --no-emit-package py4j \
		pyproject.toml --output-file requirements.lock
	uv pip compile --quiet --universal --no-header --no-annotate --python-version 3.11 \
		--extra spark pyproject.toml | grep -E '^(py4j|pyspark)==' > requirements-spark.lock

# The figures and numbers that the docs quote, and that each run is compared with.
# Needs glpsol and a JDK.
reference: reference-spark reference-spark-streaming reference-leaderboard reference-consumer-speed
	$(BIN)/snakemake all glpk flink scaling speed figures_speedup optimality privacy crowd forms random_streams --cores all $(ARGS) --config require_real_data=true
	mkdir -p figures/reference $(addprefix results/reference/,glpk flink speed/commands speed/figures live optimality privacy/crowd forms random_streams)
	cp figures/fig*.png figures/fig*.csv figures/reference/
	cp $(addprefix results/,$(VERDICTS) scaling.csv) results/reference/
	cp $(addprefix results/glpk/,$(VERDICTS)) results/reference/glpk/
	cp results/flink/counts.csv results/flink/totals.csv results/flink/forms.csv results/reference/flink/
	cp results/speed/*.csv results/reference/speed/
	cp results/speed/commands/*.csv results/reference/speed/commands/
	cp results/speed/figures/*.csv results/reference/speed/figures/
	cp results/live/*.csv results/reference/live/
	cp results/optimality/*.csv results/reference/optimality/
	cp $(addprefix results/privacy/,$(PRIVACY)) results/reference/privacy/
	cp results/privacy/crowd/*.csv results/reference/privacy/crowd/
	cp figures/privacy-*.png figures/holding.png figures/forms.png figures/reference/
	cp results/random_streams/totals.csv results/reference/random_streams/
	cp results/forms/runs.csv results/forms/leads.csv results/reference/forms/

reference-spark: install-spark
	$(BIN)/snakemake spark --cores all $(ARGS)
	mkdir -p results/reference/spark
	cp results/spark/runs.csv results/reference/spark/
	$(BIN)/python -m pac.benchmarks.spark.batch_report results/reference/spark/runs.csv docs/spark.md

reference-consumer-speed: install
	$(BIN)/snakemake consumer_speed --cores all $(ARGS)
	mkdir -p results/reference/speed/consumer
	cp results/speed/consumer/*.csv results/reference/speed/consumer/
	$(BIN)/python -m pac.benchmarks.consumer_speed.report results/reference/speed/consumer docs/consume.md

reference-spark-streaming: install-spark
	$(BIN)/snakemake spark_streaming --cores all $(ARGS)
	mkdir -p results/reference/spark_streaming
	cp results/spark_streaming/*.csv results/reference/spark_streaming/
	$(BIN)/python -m pac.benchmarks.spark.stream_report results/reference/spark_streaming docs/spark-streaming.md

reference-leaderboard: install
	$(BIN)/snakemake leaderboard --cores all $(ARGS) --config require_real_data=true
	mkdir -p results/reference/leaderboard
	cp $(addprefix results/leaderboard/,runs.csv $(addprefix leaderboard.,csv md tex png) decisions.md decisions.png) results/reference/leaderboard/
	$(BIN)/python -m pac.benchmarks.leaderboard_docs results/leaderboard/runs.csv docs
