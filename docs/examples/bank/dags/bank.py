"""The bank's Airflow DAGs. `weirline airflow export --output dags/bank.json` writes their file."""

from pathlib import Path

from weirline.airflow import load_dags

globals().update(load_dags(Path(__file__).with_suffix(".json")))
