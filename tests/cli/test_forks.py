import pytest

COMMANDS = {
    "github": "fork-pr-contributor-approval' -f approval_policy=all_external_contributors",
    "gitlab": "-F ci_allow_fork_pipelines_to_run_in_parent_project=false",
    "buildkite": '{"provider_settings": {"build_pull_request_forks": false}}',
}


@pytest.mark.parametrize("target", COMMANDS)
@pytest.mark.parametrize("settings", ["", "trial: true", "triggers: [push]", "runners: {bench: our-rack}"])
def test_the_setting_leads_the_summary_and_the_checklist(repo, target, settings):
    repo.write("jtrans.yml", settings)
    repo.write("Jenkinsfile", "node('bench') { sh 'make'; sshagent(['key']) { sh './ship' } }")
    summary = repo.run(f"convert --to {target} --report pr.md").out.partition("To set up on")[2].split("\n")
    assert "forks" in summary[1] and COMMANDS[target] in summary[2]
    first = next(line for line in repo.read("pr.md").split("\n") if line.startswith("- [ ]"))
    assert COMMANDS[target] in first


@pytest.mark.parametrize(("target", "is_own"), [("github", False), ("gitlab", False), ("buildkite", True)])
def test_any_agent_is_the_teams_own_only_on_buildkite(repo, target, is_own):
    repo.write("Jenkinsfile", "node { sh 'make' }")
    assert (COMMANDS[target] in repo.run(f"convert --to {target}").out) == is_own
