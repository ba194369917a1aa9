import threading
from contextlib import contextmanager

import httpx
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
