"""Converts one Jenkinsfile, and keeps only what an audit needs of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from jtrans.config.model import JobSetting, Target
from jtrans.findings import Finding
from jtrans.fleet.checkouts import Located
from jtrans.fleet.model import STATUSES, AuditedPipeline, AuditFinding, TargetStatus
from jtrans.ir.machine import Gpu
from jtrans.ir.steps import Node
from jtrans.ir.walk import walk
from jtrans.project import batch, conversion
from jtrans.project.result import Result
from jtrans.targets.translation import RunnerUse, SecretUse
from jtrans.views.outline import outline

DEFAULT_TARGET: Target = "github"


@dataclass(frozen=True)
class Survey:
    pipeline: AuditedPipeline
    secrets: tuple[SecretUse, ...] = ()
    runners: tuple[tuple[Target, RunnerUse], ...] = ()
    gpus: tuple[Gpu, ...] = ()
    libraries: Mapping[str, bool] = field(default_factory=dict)
    """Whether each one's checkout was given."""
    downstream: tuple[str, ...] = ()
    upstream: tuple[str, ...] = ()
    jobs: Mapping[str, JobSetting] = field(default_factory=dict)


def survey(task: tuple[Located, batch.Request]) -> Survey:
    file, request = task
    try:
        repository = request.repository(file.root)
        variants = request.variants(repository, file.source) or [batch.Variant(DEFAULT_TARGET)]
        results = batch.convert_one(repository, file.root, file.path, variants)
        config = repository.config.for_source(file.source)
        return replace(summarise(file, results, list(repository.libraries(config))), jobs=dict(config.jobs))
    except Exception as error:
        return failure(file, request, error)


def failure(file: Located, request: batch.Request, error: Exception) -> Survey:
    targets = request.targets or [DEFAULT_TARGET]
    return summarise(file, [conversion.failure(error, file.source, target, file.root) for target in targets])


def summarise(file: Located, results: Sequence[Result], provided: Sequence[str] = ()) -> Survey:
    ir = results[0].pipeline
    pipeline = AuditedPipeline(
        file.name,
        file.repository,
        file.source,
        max((result.status for result in results), key=STATUSES.index),
        tuple(TargetStatus(result.target, result.status) for result in results),
        _findings(results),
        outline(ir.body) if ir else (),
    )
    if ir is None:
        return Survey(pipeline)
    return Survey(
        pipeline,
        tuple(secret for result in results for secret in result.secrets),
        tuple((result.target, runner) for result in results for runner in result.runners),
        tuple(node.agent.gpu for node in walk(ir.body) if isinstance(node, Node) and node.agent.gpu),
        {name: name in provided for name in (library.partition("@")[0] for library in ir.libraries)},
        ir.downstream,
        ir.upstream,
    )


def _findings(results: Sequence[Result]) -> tuple[AuditFinding, ...]:
    targets: dict[Finding, list[Target]] = {}
    for result in results:
        for finding in result.findings:
            targets.setdefault(finding, []).append(result.target)
    return tuple(
        AuditFinding(f.code, f.level, f.subject, f.file, f.line, f.column, f.message, f.help, tuple(names))
        for f, names in targets.items()
    )
