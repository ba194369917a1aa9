"""Follow the recipe in CONTRIBUTING.md, on a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from samples import clinic

import workup


@pytest.mark.slow
def test_a_new_belief_touches_no_file_outside_its_folder(tmp_path):
    beliefs = shutil.copytree(Path(workup.__file__).parent, tmp_path / "workup") / "beliefs"
    shutil.copy(Path(__file__).with_name("toy.py"), beliefs)
    with (beliefs / "registry.py").open("a") as registry:
        registry.write('from workup.beliefs.toy import fit_toy\nFITTERS["toy"] = fit_toy\n')
    X, y = clinic(200)
    X.assign(outcome=y).to_csv(tmp_path / "cases.csv", index=False)

    def run(command):
        words = [sys.executable, "-m", "workup", *command.split(), "--json"]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return json.loads(subprocess.check_output(words, cwd=tmp_path, env=environment))

    result = run("fit cases.csv --target outcome --belief toy --max-cost 2 -o toy.workup")
    assert result["settings"]["belief_weights"] == {"toy": 1}
    assert result["policy"]["accuracy"]["low"] > y.value_counts(normalize=True).max()
    assert run("next toy.workup scan=6")["diagnosis"] == "tumour"
