// Runs each program of a JSON file in each of its scenarios, and prints what they log as JSON.
import groovy.json.JsonOutput
import groovy.json.JsonSlurperClassic

abstract class Steps extends Script {
    void echo(text) { log << String.valueOf(text) }

    void error(String message) { throw new IOException(message) }

    def sh(CharSequence script) { sh(script: script) }

    def sh(Map step) {
        log << step.script.toString()
        boolean fails = step.script.toString().tokenize()[0] in scenario.failing
        if (step.returnStatus) return fails ? 1 : 0
        if (fails) error('the command failed')
        step.returnStdout ? scenario.output : null
    }

    def retry(int attempts, Closure body) {
        try { body() } catch (IOException failure) { if (attempts > 1) retry(attempts - 1, body) else throw failure }
    }
}

def input = new JsonSlurperClassic().parse(new File(args[0]), 'UTF-8')
def shell = new GroovyShell(getClass().classLoader, new org.codehaus.groovy.control.CompilerConfiguration(scriptBaseClass: Steps.name))
def logs = input.programs.collate(25).collectMany { batch ->
    Script script = shell.parse(batch.withIndex().collect { code, index -> "def program${index}() {\n${code}\n}" }.join('\n'))
    (0..<batch.size()).collect { index ->
        input.scenarios.collect { scenario ->
            script.binding = new Binding(log: [], scenario: scenario, params: scenario.params)
            try { script."program${index}"() } catch (IOException ignored) { script.log << 'FAILED' }
            script.log
        }
    }
}
println JsonOutput.toJson(logs)
