"""What a job needs comes from what its values read, and never from how its text looks."""

import yaml

import jtrans


def converted(source, target):
    return yaml.safe_load(next(iter(jtrans.convert(source, target).files.values())))


def test_a_script_that_names_the_handover_folder_hands_nothing_over():
    document = converted("node { sh 'cat notes.handover' }", "gitlab")
    assert document["build"]["script"] == ["cat notes.handover"] and "default" not in document


def test_a_script_that_looks_like_an_expression_reads_nothing():
    source = """node('a') { sh 'make' }
      node('b') { sh 'make' }
      node('c') { withEnv(['NOTE=needs.x']) {
        stage('Show') { sh 'echo needs.build.x steps.show.y ${{ secrets.Z }}' } } }"""
    job = converted(source, "github")["jobs"]["show"]
    assert job["needs"] == "b" and "environment" not in job
    assert not any("id" in step for step in job["steps"])


def test_a_job_needs_the_job_whose_value_names_its_lock():
    source = """def name
      node('a') { name = sh(script: 'pick', returnStdout: true).trim() }
      node('b') { sh 'make' }
      lock(name) { node('c') { sh 'make' } }"""
    assert converted(source, "github")["jobs"]["c"]["needs"] == ["b", "build"]


def test_a_container_gets_the_agent_only_if_the_job_calls_it():
    def plugin(steps):
        step = converted(f"node {{ docker.image('alpine').inside {{ {steps} }} }}", "buildkite")["steps"][0]
        return next(iter(step["plugins"][0].values()))

    assert "mount-buildkite-agent" not in plugin("sh 'echo buildkite-agent'")
    assert plugin("sh 'make'; archiveArtifacts 'a.txt'")["mount-buildkite-agent"]


def test_a_child_pipeline_reads_its_parents_number_and_keeps_the_scripts():
    source = """def names
      node { names = sh(script: 'list', returnStdout: true).tokenize() }
      parallel names.collectEntries { name -> [name, {
        node { sh "echo CI_PIPELINE_IID ${name} ${BUILD_NUMBER}" } }] }"""
    *_, child = jtrans.convert(source, "gitlab").files.values()
    cell = child.partition("\n.cell:")[2]
    assert "echo CI_PIPELINE_IID" in cell and "$PARENT_PIPELINE_IID" in cell and "$CI_PIPELINE_IID" not in cell


def test_a_step_that_only_marks_a_place_keeps_its_id():
    source = """node { sh 'make'
      try { if (env.TAG_NAME) { stage('Ship') { sh 'ship' } } } finally { stage('Tidy') { sh 'tidy' } } }"""
    (job,) = converted(source, "github")["jobs"].values()
    assert {"name": "Note that the job got this far", "id": "reached", "run": "true"} in job["steps"]
