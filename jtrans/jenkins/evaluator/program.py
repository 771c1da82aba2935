"""Evaluates one Jenkinsfile from start to end."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from jtrans.config.model import Config
from jtrans.groovy import parse
from jtrans.ir.pipeline import Pipeline
from jtrans.jenkins.evaluator.interpreter import Interpreter
from jtrans.jenkins.host import Host, Runtime
from jtrans.jenkins.validate import validate
from jtrans.span import Span


def run_program(
    text: str,
    file: str,
    root: Path | None,
    config: Config,
    libraries: Mapping[str, Path],
    runtime: Callable[[Host], Runtime],
) -> Pipeline:
    tree = parse(text, file)
    validate(tree)
    m = Interpreter(file, root, config, libraries, runtime)
    try:
        for name in config.implicit_libraries:
            m.load_library(name, Span.point(file))
        body, _ = m.collect(lambda: m.loader.run(tree, file, m.loader.binding))
        pipeline = m.runtime.finish(body)
    except RecursionError:
        m.exceed("a value or a call nests too deeply")
    inputs, used = m.loader.files_and_libraries()
    return replace(
        pipeline,
        source=file,
        inputs=inputs,
        libraries=used,
        findings=tuple(dict.fromkeys((*m.findings.values(), *pipeline.findings))),
    )
