"""Random Groovy programs, for comparing evaluation with real Groovy."""

import re

TEXTS = ["", "a", "main", "Release-1.2", " x y ", "a,b,,c,", "007", "a.b.c", "  one\\n    two\\n", "|x\\n |y", "TRUE"]

# In a template, <t> is any expression of the type t: text, integer, boolean, list of texts, numbers, or map.
KNOWN = {
    "t": """<t>.trim(); <t>.toUpperCase(); <t>.toLowerCase(); <t>.capitalize(); <t>.reverse(); (<t> + <i>);
        (<t> + <b>); (<t> - <t>); (<t> * 2); <t>.take(<i>); <t>.drop(<i>); <t>.padLeft(8, '0');
        <t>.padRight(<i>); <t>.center(9, '*'); <t>.replace('a', <t>);
        <t>.replaceAll(/(\\w)\\.(\\w)/, '$2_$1'); <t>.replaceFirst(/[aeiou]/, '');
        <t>.replaceAll(/\\d+/) { "(${it})" }; <t>.replaceAll(/x*/, '-'); "${<t>}".stripIndent();
        '\\n   a \\n    b\\n  '.stripIndent(); ' a\\n'.stripIndent();
        <t>.stripMargin(); <t>.substring(<i>); <t>[1..-1]; <t>[<i>]; <t>[0..<<i>]; <l>.join(<t>);
        <l>.toString(); <m>.toString(); (<b> ? <t> : <t>); (<t> ?: <t>); "${<i> / 4}".toString();
        "${<i> / 3} ${<n>}".toString(); "${<i> * 1.50}".toString();
        String.format('%03d|%-5s|%.2f', <i>, <t>, <i> / 8); "${<t>.find(/\\d+/)}".toString();
        "${<l>[<i>]}".toString(); "${<l>.find { it.size() > 1 }}".toString();
        "${<n>.max()} ${<n>.min()} ${<n>.sum()}".toString();
        groovy.json.JsonOutput.toJson([k: <l>, m: <m>, b: <b>]); <l>.groupBy { it.size() }.toString();
        <l>.inject('') { all, one -> one + all }; [<l>, <n>].transpose().toString();
        <n>.collate(2).toString(); [<l>, [1, 2]].combinations().toString();
        <t>.bytes.encodeBase64().toString(); URLEncoder.encode(<t>, 'UTF-8');
        (<t> =~ /(\\w)(\\w)/).collect { it[2] }.join(); "${<m>[<t>]} ${<m>?.a}".toString();
        (<l> as Set).toString()""",
    "i": """<t>.size(); <t>.indexOf(<t>); <t>.lastIndexOf('.'); <t>.count('a'); <t>.toInteger(); <l>.size();
        (<i> + <i>); (<i> - <i>); (<i> * 3); (<i> % 3); <i>.intdiv(2); <i>.abs(); (-<i>); Math.max(<i>, <i>);
        (<t> <=> <t>).intdiv(999); <l>.indexOf(<t>); <l>.count { it }; <m>.size(); <m>.get('b', 7);
        <n>.inject(0) { a, b -> a + b }; (2 ** 3); ((<i> / 2) as int); <l>.findIndexOf { it == <t> };
        (<i> & 6); <m>.getOrDefault(<t>, 0)""",
    "b": """(<t> == <t>); (<t> < <t>); (<i> >= <i>); (<t> in <l>); <t>.contains(<t>); <t>.startsWith(<t>);
        <t>.toBoolean(); <t>.isInteger(); <t>.isNumber(); (<t> ==~ /[a-z,]+/); (!(<t> =~ /\\d/));
        (<b> && <t>); (<i> || <l>); (!<m>); <l>.any { it.endsWith('c') }; <l>.every { it }; (<l> == <l>);
        <m>.containsKey(<t>); <l>.isEmpty(); (<i> in 1..3); <t>.equalsIgnoreCase('true');
        (<t> instanceof String); (<i> == '7'); <l>.containsAll(<l>); (<m> == <m>)""",
    "l": """[<t>, <t>]; <t>.tokenize(',.'); <t>.split(',').toList(); <t>.split(/\\s*/).toList();
        <t>.split().toList(); <t>.split('[.,]', 2).toList(); <t>.readLines(); <t>.findAll(/[a-z]+/);
        (<l> + <l>); (<l> + <t>); (<l> - <t>); <l>.collect { it + '!' }; <l>.findAll { it != 'a' };
        <l>.sort(); <l>.sort { it.size() }; <l>.unique(); <l>.reverse(); <l>.take(<i>); <l>.drop(1);
        <l>*.trim(); [<l>, [<l>]].flatten(); <m>.keySet().toList(); (<l> << <t>); <l>[0..-2];
        <m>.collect { k, v -> k + v }; <l>.collectMany { [it, 'x'] }; [*<l>, <t>]; <l>.takeWhile { it };
        <l>.grep(~/a.*/)""",
    "n": """[<i>, <i>, <i>]; (1..3).toList(); (0..<<t>.size()).toList(); <l>*.size(); <n>.collect { it * 2 };
        <n>.sort(); <n>.sort { a, b -> b <=> a }; <m>.values().toList()""",
    "m": """[a: <i>, b: <i>]; [(<t>): <i>]; (<m> + <m>); <l>.collectEntries { [it, it.size()] };
        <m>.findAll { it.value > 1 }; <m>.collectEntries { k, v -> [(k + k): v] }; <l>.countBy { it };
        [*: <m>, z: 0]; <m>.sort { it.value }""",
}

# These read parameters and the results of commands, which evaluation does not know.
RUN_TIME = {
    "t": """text; other; (text + <t>); "${<i>}-${<t>}".toString(); (<b> ? <t> : <t>); list.join('+');
        params.WORD; (params.WORD ?: 'none'); <t>.toUpperCase(); "${table.a}/${table.b}".toString();
        "${maybe}".toString()""",
    "i": """count; (count + 1); list.size(); (<b> ? 1 : <i>); sh(script: 'c1 status', returnStatus: true);
        table.size()""",
    "b": """params.A; params.B; params.C; params.A; params.B; flag; (!<b>); (<b> && <b>); (<b> || <b>);
        (<i> > 1); (<t> == <t>); list.contains(<t>); (params.WORD == 'x'); list.isEmpty(); (maybe == null);
        table.containsKey('b'); list.any { it == 'x' }""",
}
_SIMPLE = """sh "c1 ${<t>}"; sh "c2 ${<t>}"; sh "c3 ${<i>}"; sh 'c2'; sh 'c3'; text = <t>; other = <t>;
    text += <t>; count++; count = <i>; flag = <b>; list << <t>; list = list + [<t>]; table.a = <i>;
    table.b = <i>; maybe = <t>; maybe = null; text = sh(script: 'c2 read', returnStdout: true);
    list = list.findAll { it != 'x' }; if (<b>) error 'stop'; if (<b>) return <t>; echo(<t>)"""
_COMPOUND = [
    "if (<b>) { <s> }",
    "if (<b>) { <s> } else { <s> }",
    "try { <s> } catch (error#) { <s> }",
    "try { <s> } catch (error#) { <s>\nthrow error# }",
    "try { <s> } finally { <f> }",
    "try { <s> } catch (error#) { <s> } finally { <f> }",
    "for (item# in ['x', 'y']) { other = item#\n<j>\n<s> }",
    "for (item# in params.LIST.tokenize(',')) { <s>\n<j>\nother = item# }",
    "params.LIST.tokenize(',').each { list << it\n<s> }",
    "for (int i# = 0; i# < params.LIST.size(); i#++) { <j>\n<s> }",
    "retry(2) { <s> }",
    "other = { -> <s>\n<t> }()",
    "switch (<t>) { case 'x': <s>\ncase ['y', 'a']: <s>\nbreak\ndefault: <s> }",
]
_START = "def text = 'a', other = 'b', count = 0, flag = false, list = [], table = [a: 0], maybe = null"
_END = 'echo "end ${text} ${other} ${count} ${flag} ${list} ${table.a} ${table.b} ${maybe}"'


def _templates(text):
    return [" ".join(template.split()) for template in re.split(r";\s", text)]


class Generator:
    def __init__(self, random, grammar):
        self.random, self.names = random, 0
        self.grammar = {kind: _templates(text) for kind, text in grammar.items()}

    def literal(self, kind):
        pick = self.random.choice
        texts = TEXTS if "m" in self.grammar else ["x", "y", "a"]
        return {
            "t": f"'{pick(texts)}'",
            "i": pick(["0", "1", "2", "3", "7"]),
            "b": pick(["true", "false"] if "m" in self.grammar else ["params.A", "params.B", "flag"]),
            "l": pick(["[]", "['b', 'a', 'b']", "['a.c', '', 'main']"]),
            "n": "[3, 1, 2]",
            "m": pick(["[:]", "[b: 2, a: 1]"]),
        }[kind]

    def expression(self, kind, depth):
        return self.fill(self.random.choice(self.grammar[kind]), depth - 1) if depth > 0 else self.literal(kind)

    def fill(self, template, depth, nesting=0):
        def part(found):
            if found[1] == "j":
                return self.fill(self.random.choice(["if (<b>) break", "if (<b>) continue", "sh 'c1'"]), 1)
            if found[1] in "sf":
                return self.block(nesting - 1, returns=found[1] == "s") if found[1] == "s" else self.block(0, False)
            return self.expression(found[1], self.random.randint(0, depth))

        self.names += 1
        return re.sub(r"<([tiblnmsfj])>", part, template.replace("#", str(self.names)))

    def block(self, nesting, returns=True):
        simple = [template for template in _templates(_SIMPLE) if returns or "return <" not in template]
        count = self.random.randint(1, 3)
        templates = (
            self.random.choice(_COMPOUND if nesting > 0 and self.random.random() < 0.6 else simple)
            for _ in range(count)
        )
        return "\n".join(self.fill(template, 2, nesting) for template in templates)


def known_program(random):
    generator = Generator(random, KNOWN)
    value = generator.expression(random.choice("tttiblnm"), 3)
    return f"try {{ echo String.valueOf({value}) }} catch (failure) {{ echo 'throws' }}"


def run_time_program(random):
    generator = Generator(random, RUN_TIME)
    return f"{_START}\ntry {{\n{generator.block(2)}\n{generator.block(2)}\n}} finally {{ {_END} }}"
