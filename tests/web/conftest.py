import threading
from contextlib import contextmanager

import httpx
import numpy as np
import pandas as pd
import pytest
from samples import clinic, clinic_menu
from web import hospital

from workup import Cascade
from workup.cascade.base import fitted_policy
from workup.web import server
from workup.web.bedside import Bedside
from workup.web.cds.setup import set_up


@contextmanager
def _serving(model, name="clinic", hosts=(), digest="", port=0, hooks=None):
    with server.listen("127.0.0.1", port) as listener:
        bedside = Bedside(fitted_policy(model), name, digest=digest)
        hooks = hooks and set_up(bedside, hooks, server.address(listener), is_local=True)[0]
        running = server.server_for(server.bedside_app(bedside, listener, hosts, hooks))
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        try:
            yield server.address(listener)
        finally:
            running.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def serving():
    """A context that serves a model on a free loopback port, and gives its address."""
    return _serving


@pytest.fixture(scope="session")
def clinic_model():
    X, y = clinic()
    settings = {"error_cost": 600, "refer_cost": 150, "belief": "gaussian", "planner": "greedy"}
    with pytest.warns(match="has no price"):
        return Cascade(clinic_menu(), random_state=0, **settings).fit(X.assign(bed=1.0), y)


@pytest.fixture(scope="session")
def coded_model():
    return hospital.fitted()


@pytest.fixture(scope="session")
def clinic_address(clinic_model):
    with _serving(clinic_model, hosts=["ward.example"]) as address:
        yield address


@pytest.fixture(scope="session")
def client(clinic_address):
    with httpx.Client(base_url=clinic_address, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="session")
def ward_model():
    """Two panels that overlap, a fee for each draw, a code for missing, and a price on waiting."""
    rng = np.random.default_rng(0)
    died = rng.random(600) < 0.15
    shifts = {"urea": 0.7, "sodium": 0.3, "albumin": 0.3, "lactate": 0.9, "culture": 0.9}
    X = pd.DataFrame({c: rng.normal(10 + s * died).round(1) for c, s in shifts.items()})
    menu = [
        {"test": test, "cost": cost, "discounted_cost": cost - 9, "group": "blood"}
        | {"reveals": reveals, "turnaround": minutes}
        for test, cost, reveals, minutes in [
            ("chemistry", 12, "urea|sodium", 45),
            ("comprehensive", 90, "urea|sodium|albumin", 90),
            ("lactate", 13, "lactate", 30),
            ("culture", 19, "culture", 2880),
        ]
    ]
    dictionary = pd.DataFrame([{"column": "lactate", "missing": "999"}])
    settings = {"error_cost": {"died": 5000, "lived": 500}, "wait_cost": 20, "max_rounds": 2}
    model = Cascade(menu, dictionary=dictionary, belief="gaussian", random_state=0, **settings)
    return model.fit(X, np.where(died, "died", "lived"))


@pytest.fixture(scope="session")
def ward_address(ward_model):
    with _serving(ward_model, name="ward") as address:
        yield address
