import pytest

from tests.behaviour import harness
from tests.executors import act, gitlab_ci_local

GITHUB, GITLAB = pytest.param("github", marks=act.installed), pytest.param("gitlab", marks=gitlab_ci_local.installed)


@pytest.fixture(autouse=True)
def outside_executors(monkeypatch):
    """They take the place of the project's own."""
    monkeypatch.setitem(harness.PLATFORMS, "github", act.run)
    monkeypatch.setitem(harness.PLATFORMS, "gitlab", gitlab_ci_local.run)


@pytest.fixture(params=[GITHUB, GITLAB])
def target(request):
    return request.param
