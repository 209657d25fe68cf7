"""The JSON Schema of weirline.yml, against the examples and the manual."""

import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

DOCS = Path(__file__).resolve().parents[2] / "docs"


def test_the_schema_takes_every_setting_of_the_manual_and_no_misspelt_one():
    schema = json.loads(subprocess.check_output([sys.executable, "-m", "weirline", "schema"]))
    texts = [it.read_text() for it in DOCS.glob("examples/*/weirline.yml")]
    for page in DOCS.glob("*.md"):
        texts += re.findall(r"```yaml\n# weirline.yml\n(.*?)```", page.read_text(), re.S)
    assert len(texts) > 6
    for text in texts:
        jsonschema.validate(yaml.safe_load(text), schema)
    for wrong in [{"histroy": {}}, {"events": {"alow": []}}, {"history": {"enabled": 5}}]:
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)
