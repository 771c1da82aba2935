"""The setting that keeps pull requests from forks off a team's own machines.

It has to be a setting: a fork can edit a condition in the pipeline, and add a trigger that the pipeline lacks.
"""

from typing import NamedTuple

from jtrans.config.model import Target


class ForkSetting(NamedTuple):
    effect: str
    command: str


_GITHUB = "gh api --method PUT 'repos/{owner}/{repo}/actions/permissions/"
FORK_SETTINGS: dict[Target, tuple[ForkSetting, ...]] = {
    "github": (
        ForkSetting(
            "public repository: every outside contributor needs approval",
            f"{_GITHUB}fork-pr-contributor-approval' -f approval_policy=all_external_contributors",
        ),
        ForkSetting(
            "private repository: forks run no workflows",
            f"{_GITHUB}fork-pr-workflows-private-repos' -F run_workflows_from_fork_pull_requests=false",
        ),
    ),
    "gitlab": (
        ForkSetting(
            "a fork's pipelines stay in the fork",
            "glab api --method PUT projects/:id -F ci_allow_fork_pipelines_to_run_in_parent_project=false",
        ),
    ),
    "buildkite": (
        ForkSetting(
            "pull requests from forks are not built",
            "bk api --method PATCH /pipelines/SLUG"
            """ --data '{"provider_settings": {"build_pull_request_forks": false}}'""",
        ),
    ),
}
