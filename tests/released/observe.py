"""What a user can see of workup, as plain data. Only public names, commands and routes are used."""

import contextlib
import inspect
import io
import json
import subprocess
import sys
from dataclasses import fields

import httpx
import pandas as pd
import typer
from samples import walk

import workup
from workup.cli import main
from workup.cli.app import app

PAGE_ROUTES = ("/", "/bedside.css", "/bedside.js", "/case.js", "/wording.js")
RESULTS = ({}, {"age<50": "no", "marker": 9.0}, {"urine": None, "Na+ [mmol/L]": "<131"})


def as_json(content):
    def plain(value):
        if isinstance(value, pd.DataFrame):
            return value.to_dict("list")
        return value.tolist() if hasattr(value, "tolist") else vars(value)

    return json.loads(json.dumps(content, default=plain))


def command_json(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        main([*map(str, arguments), "--json"])
    return json.loads(out.getvalue())


def model_answers(path, cases_path):
    model, X = workup.load(path), workup.read_table(cases_path, target="outcome")
    y = X.pop("outcome")
    # This model's marker was on another scale.
    units = {"units": {"marker": "ng/mL"}} if path.stem == "small_budget" else {}
    figures = workup.validate(model, X, y, by="age<50", fixed_panel=False, **units)
    del figures["versions"], figures["net_benefit"]["thresholds"]
    attributes = ("classes_", "menu_", "feature_names_in_", "belief_weights_", "certificate_")
    attributes += ("frontier_", "learning_curve_", "partial_correlations_")
    answers = {
        "settings": model.get_params(),
        "attributes": {name: getattr(model, name) for name in attributes if hasattr(model, name)},
        "trail": model.replay(X, **units),
        "advice": [model.advise(results).to_dict() for results in RESULTS],
        "without_marker": model.advise({}, unavailable=["marker"]).to_dict(),
        "walks": [walk(model, X.iloc[row]) for row in range(3)],
        "next": command_json("next", path, "urine=heavy", "--ordered", "urine"),
        "validate": figures,
    }
    if isinstance(model, workup.Cascade):
        try:
            moved = model.retarget(error_cost=80, mean_cost=None)
            answers["retargeted"] = moved.replay(X[:20], **units)
        except workup.InputError as refusal:
            answers["refusal"] = str(refusal)
    return as_json(answers)


def report(path):
    """All that `write_report` and the plots are given."""
    X = workup.read_table(path.with_name("cases.csv"), target="outcome")
    return as_json(workup.validate(workup.load(path), X, X.pop("outcome"), by="age<50"))


def study_answers(path):
    return {
        "status": command_json("study", "status", path),
        "next": command_json("study", "next", path),
        "next_for_budget": command_json("study", "next", path, "--budget", 12),
        "batch": command_json("study", "next", path, "--batch", 6),
        "simulate": command_json("study", "simulate", path, "--budget", 5, "--repetitions", 50),
    }


def marker_answers(path):
    study = workup.MarkerStudy.load(path)
    cases = pd.DataFrame({"marker": [0.5, 9], "scan": [0.1, None], "young": ["yes", "no"]})
    return {
        "kept": as_json([study.markers, study.counts, study.specimens]),
        "probabilities": as_json(study.predict_proba(cases)),
        "status": command_json("study", "status", path),
        "next": command_json("study", "next", path),
    }


def route_answers(path):
    command = [sys.executable, "-m", "workup", "serve", str(path), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(word for word in server.stdout.readline().split() if "://" in word)
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                bad = client.post("/api/advise", json={"results": {"nothing": 1}})
                paths = client.get("/openapi.json").json()["paths"]
                return {
                    "page": {route: client.get(route).status_code for route in PAGE_ROUTES},
                    "routes": {route: dict.fromkeys(verbs, True) for route, verbs in paths.items()},
                    "model": client.get("/api/model").json(),
                    "advise": [
                        client.post("/api/advise", json={"results": results}).json()
                        for results in RESULTS
                    ],
                    "bad_case": [bad.status_code, list(bad.json())],
                }
        finally:
            server.terminate()


def signatures():
    """The parameters of every public function, class and method. A property has None."""
    found = {}
    for module in (workup, workup.study, workup.plots):
        for name in module.__all__:
            thing = getattr(module, name)
            is_error = inspect.isclass(thing) and issubclass(thing, Exception)
            found[f"{module.__name__}.{name}"] = None if is_error else _parameters(thing)
            if inspect.isclass(thing):
                found |= {f"{name}.{member}": value for member, value in _members(thing)}
    return found | {f"Advice.{field.name}": None for field in fields(workup.Advice)}


def _members(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("workup")]
    for name in sorted({name for base in ours for name in vars(base) if name[0] != "_"}):
        if not name.endswith("_request"):  # scikit-learn adds these
            member = getattr(kind, name)
            yield name, _parameters(member) if callable(member) else None


def _parameters(function):
    return {
        name: {
            "position": place if each.kind is each.POSITIONAL_OR_KEYWORD else None,
            "default": None if each.default is each.empty else repr(each.default),
            "required": each.default is each.empty and each.kind is not each.VAR_KEYWORD,
        }
        for place, (name, each) in enumerate(inspect.signature(function).parameters.items())
    }


def commands(group=None, words=()):
    """Each command's words, and the command."""
    for name, command in (group or typer.main.get_command(app)).commands.items():
        yield (*words, name), command
        if hasattr(command, "commands"):
            yield from commands(command, (*words, name))


def flags():
    """Each command's flags by name, and its arguments by position."""
    found = {}
    for words, command in commands():
        entries = found[" ".join(words)] = {}
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for each in command.params:
            names = each.opts + each.secondary_opts
            for name in [str(arguments.index(each))] if each in arguments else names:
                entries[name] = {
                    "required": each.required,
                    "repeatable": each.multiple or each.nargs == -1,
                    "takes_value": not getattr(each, "is_flag", False),
                    "default": None if each.required or each.default is None else str(each.default),
                }
    return found
