"""What calls give back and report.

Generated from core/src/project/verbs.rs by `make generate`. Do not edit.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypeAlias

from weirline._records import Record

__all__ = [
    "Action",
    "Advice",
    "AdviceKind",
    "AirflowDag",
    "AirflowExport",
    "AirflowTask",
    "Alert",
    "AlertSeverity",
    "AlertState",
    "Batch",
    "BatchResults",
    "BegunRun",
    "BrokenRead",
    "Cause",
    "ChangeKind",
    "ChangedPaths",
    "CheckFinding",
    "CheckFormat",
    "CheckResult",
    "CheckSeverity",
    "Code",
    "Column",
    "ColumnProfile",
    "CompatResult",
    "Compiled",
    "Cost",
    "DataDiff",
    "DebugResult",
    "DebugStep",
    "Decision",
    "DepsResult",
    "Diagnostic",
    "Diff",
    "DiffColumn",
    "DiffKind",
    "DiffRow",
    "DiffSide",
    "Digest",
    "DocsResult",
    "Event",
    "Finding",
    "FindingKind",
    "FreshnessResult",
    "Graph",
    "History",
    "ImpactResult",
    "ImpactedNode",
    "IncidentKind",
    "Incidents",
    "IndirectSelection",
    "InstalledPackage",
    "JobStatus",
    "Landing",
    "LineageEntry",
    "LineageLink",
    "LineageResult",
    "LogEvent",
    "LogLevel",
    "MacroFrame",
    "MonitorPoint",
    "MonitorResult",
    "NewModel",
    "Node",
    "NodeFinishedEvent",
    "NodeResult",
    "NodeStartedEvent",
    "OperationResult",
    "ParentOrigin",
    "ParseResult",
    "PastResult",
    "PastRun",
    "PlannedNode",
    "PlannedParent",
    "PointMark",
    "PointVerdict",
    "Preview",
    "Prunable",
    "PruneAction",
    "PruneReason",
    "Punctuality",
    "RelationKind",
    "Rendered",
    "ResourceType",
    "RunResult",
    "RunStartedEvent",
    "RunStatus",
    "RunTask",
    "SearchHit",
    "SearchKind",
    "Selectors",
    "ShipResult",
    "SlackAnswer",
    "SourceAge",
    "Status",
    "TableProfile",
    "TaskGrouping",
    "Undelivered",
    "Usage",
    "Verdict",
    "VerifiedModel",
    "VerifyResult",
    "WarningEvent",
    "WarningNames",
]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Advice(Record):
    """One thing worth doing.

    Attributes:
        kind: What could be done.
        id: The model's `unique_id`.
        name: The model's name.
        owner: Who answers for it.
        message: What to do, and why.
        provable: For `make_incremental`: whether `incremental_strategy='auto'` can prove a key.
        runs: How often it was built in the period.
        seconds: How long that took in all.
        bytes_billed: What it was charged for in all, where the warehouse says.
        share: Its share of the project's bytes billed, or else of its time, from 0 to 1.
    """

    kind: AdviceKind
    id: str
    name: str
    owner: str | None
    message: str
    provable: bool | None
    runs: int
    seconds: float
    bytes_billed: int
    share: float


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class AirflowDag(Record):
    """The nodes of one schedule.

    Attributes:
        id: The project's name and the schedule's.
        cron: When it runs, in UTC. The DAG of the nodes with no schedule has none.
        tasks: Each after its parents.
    """

    id: str
    cron: str | None
    tasks: list[AirflowTask]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class AirflowExport(Record):
    """What `weirline.airflow` reads.

    Attributes:
        output_path: Where it was written.
        dags: One for each schedule.
    """

    output_path: str
    dags: list[AirflowDag]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class AirflowTask(Record):
    """One task of a DAG.

    Attributes:
        id: Its name in Airflow.
        nodes: The `unique_id`s of what it runs, each with its tests.
        parents: The positions of the tasks before it.
        waits: The `unique_id`s of the nodes of other DAGs that must not be due.
    """

    id: str
    nodes: list[str]
    parents: list[int]
    waits: list[str]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Alert(Record):
    """One message about an incident. It holds no secret, and no value of a row.

    Attributes:
        incident_id: The same in each alert of one incident.
        state: What it announces.
        kind: What has gone wrong.
        severity: How much that matters.
        project: The project's name.
        target: The profile's target.
        node_id: The `unique_id` of the node, or `job.` and an outside job's name.
        name: The node's name.
        summary: One line.
        detail: The error, or what was measured.
        related: Other things that have gone wrong for the same cause.
        blocks: The names of the first of the nodes downstream, exposures first.
        blocked: How many nodes are downstream.
        owner: Who answers for the node.
        editor: Who last changed its file, from git.
        slack_user: That person's id in Slack, from weirline.yml.
        source_url: A link to its file.
        compiled_url: A link to its compiled SQL.
        anomalies: The ids of the open anomalies, which `monitor mark` takes.
        metrics: The metrics that have had them.
        occurred_at: When it was seen.
    """

    incident_id: str
    state: AlertState
    kind: IncidentKind
    severity: AlertSeverity
    project: str
    target: str
    node_id: str
    name: str
    summary: str
    detail: str
    related: list[str]
    blocks: list[str]
    blocked: int
    owner: str | None
    editor: str | None
    slack_user: str | None
    source_url: str | None
    compiled_url: str | None
    anomalies: list[str]
    metrics: list[str]
    occurred_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Batch(Record):
    """The span of event time that one batch of a microbatch model covers.

    Attributes:
        start: The first instant that it holds.
        end: The first instant that it does not hold.
    """

    start: str
    end: str


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class BatchResults(Record):
    """What became of the batches of a microbatch model.

    Attributes:
        successful: The batches that are in the table.
        failed: The batches that failed or were not tried. `retry` runs these.
    """

    successful: list[Batch]
    failed: list[Batch]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class BegunRun(Record):
    """A run that has begun.

    Attributes:
        ticket: What `run_nodes` and `finish_run` take, in any process. It holds no vars and no
            secret.
        invocation_id: The id that every node's templates see.
        success: The hooks of `on-run-start` have succeeded.
        hooks: Their results.
        tasks: What is to be done, each after its parents.
    """

    ticket: str
    invocation_id: str
    success: bool
    hooks: list[NodeResult]
    tasks: list[RunTask]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class BrokenRead(Record):
    """A place that reads a column or a table that is gone.

    Attributes:
        id: The id of the node that reads it.
        name: That node's name.
        resource_type: What that node is.
        owner: Who answers for that node.
        path: The file.
        line: The line, from 1.
        table: The model, seed or source that it reads.
        column: None if the whole table is gone.
        problem: Why its query no longer runs, where it names nothing that is gone.
    """

    id: str
    name: str
    resource_type: ResourceType
    owner: str | None
    path: str
    line: int
    table: str
    column: str | None
    problem: str | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ChangedPaths(Record):
    """The files and folders that `init` made or `clean` removed.

    Attributes:
        folder: The project's folder.
        paths: The paths, from that folder.
    """

    folder: str
    paths: list[str]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class CheckFinding(Record):
    """One place that breaks one rule.

    Attributes:
        rule: The rule's name in weirline.yml.
        severity: The severity that the rule has in that folder.
        message: What is wrong.
        hint: What to do about it.
        path: The file, from the project's folder.
        line: The line, counted from 1.
        node: The `unique_id` of the node concerned.
        owner: Who answers for the node or the file.
        fingerprint: Tells it from the other findings, and stays the same when its line moves.
    """

    rule: str
    severity: CheckSeverity
    message: str
    hint: str
    path: str
    line: int
    node: str | None
    owner: str | None
    fingerprint: str


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class CheckResult(Record):
    """What the rules found.

    Attributes:
        success: Whether no finding fails the check.
        findings: In the order of their files and lines.
        in_base: How many more were left out because `base` has them too.
        report: The findings in the `format` that was asked for.
    """

    success: bool
    findings: list[CheckFinding]
    in_base: int
    report: str | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Column(Record):
    """A column of a node or of a query's result.

    Attributes:
        name: The column's name.
        data_type: Its type, where known.
        description: From the node's properties.
    """

    name: str
    data_type: str | None
    description: str


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ColumnProfile(Record):
    """The statistics of one column. Only numbers have the last four.

    Attributes:
        name: The column's name.
        data_type: Its type in the warehouse.
        null_share: The share of the rows in which it is NULL, from 0 to 1.
        distinct: How many different values it has. Nested values are not counted.
        min: The least value.
        max: The greatest value.
        mean: The mean.
        deviation: The standard deviation of the population.
    """

    name: str
    data_type: str
    null_share: float | None
    distinct: int | None
    min: float | None
    max: float | None
    mean: float | None
    deviation: float | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class CompatResult(Record):
    """What would stop a project or differ, if weirline ran it.

    Attributes:
        success: There is no finding of the kinds `blocked`, `graph` or `sql`.
        nodes: How many nodes were looked at.
        compared: How many of them had their SQL compared with dbt's.
        findings: The gravest first.
    """

    success: bool
    nodes: int
    compared: int
    findings: list[Finding]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Compiled(Record):
    """A node's SQL, with its Jinja rendered and its ephemeral parents written in.

    Attributes:
        id: The node's `unique_id`.
        name: The node's name.
        type: What the node is.
        path: The node's file, from the project's folder.
        sql: The SQL.
    """

    id: str
    name: str
    type: ResourceType
    path: str
    sql: str


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Cost(Record):
    """What statements have cost, where the warehouse says.

    Attributes:
        bytes_processed: The bytes that they read.
        bytes_billed: The bytes that they are charged for.
        slot_milliseconds: The time of all the workers together.
    """

    bytes_processed: int
    bytes_billed: int
    slot_milliseconds: int


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class DataDiff(Record):
    """A table as the change builds it, against production's.

    Attributes:
        id: dbt's `unique_id`.
        name: The node's name.
        diff: Production is its first table. It has no sample rows.
        summary: The differences in one line, or why there is no `diff`.
    """

    id: str
    name: str
    diff: Diff | None
    summary: str


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class DebugResult(Record):
    """Whether a project is ready to run, step by step.

    Attributes:
        success: Every step passed.
        steps: The steps, up to the first that failed.
    """

    success: bool
    steps: list[DebugStep]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class DebugStep(Record):
    """One thing that `debug` tried.

    Attributes:
        name: `project`, `profile` or `connection`.
        detail: What it found.
        errors: Why it failed. Empty if it passed.
    """

    name: str
    detail: str
    errors: list[Diagnostic]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Decision(Record):
    """What is done with a node, and why.

    Attributes:
        action: What is done.
        cause: Why.
        reason: Both, in words.
        since: The first instant of the span that is replaced.
        changed_keys: How many keys are recomputed.
    """

    action: Action
    cause: Cause
    reason: str
    since: str | None
    changed_keys: int | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class DepsResult(Record):
    """What `deps` has done.

    Attributes:
        folder: The project's folder.
        packages: Those that the project lists, then those that they need.
        installed: Whether they were installed, or only locked.
        wrote_lock: Whether package-lock.yml was written anew.
    """

    folder: str
    packages: list[InstalledPackage]
    installed: bool
    wrote_lock: bool


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Diagnostic(Record):
    """One problem: what is wrong, where, and what to do about it.

    Attributes:
        code: The kind of problem.
        message: What is wrong, in one sentence.
        path: The file, relative to the project's folder where it lies inside.
        line: The line, counted from 1.
        column: The character in that line, counted from 1.
        excerpt: The text of that line.
        hint: What to do about it.
        node: The `unique_id` of the node concerned.
        macro_stack: The macros that were running, innermost first.
    """

    code: Code
    message: str
    path: str | None
    line: int | None
    column: int | None
    excerpt: str | None
    hint: str | None
    node: str | None
    macro_stack: list[MacroFrame]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Diff(Record):
    """How two tables differ.

    Attributes:
        equal: They have the same columns, types and rows. The order of columns does not count.
        same_rows: Their rows agree in the columns that both have, whatever the types.
        a: The first table.
        b: The second table.
        key: The columns by which rows were matched. With none, no row counts as changed.
        matching: How many rows both tables have.
        tolerated: How many of the matching rows are only equal within the tolerance.
        changed: How many rows have the same key and other values.
        columns: The columns of either table, less those that were left out.
        fetched_rows: Across warehouses: how many rows were fetched, from both together.
        samples: The first rows of each kind of difference.
    """

    equal: bool
    same_rows: bool
    a: DiffSide
    b: DiffSide
    key: list[str]
    matching: int
    tolerated: int
    changed: int
    columns: list[DiffColumn]
    fetched_rows: int | None
    samples: list[DiffRow]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class DiffColumn(Record):
    """A column of either or both of two compared tables.

    Attributes:
        name: The column's name.
        type_a: Its type in the first table, if that has it.
        type_b: Its type in the second table, if that has it.
        retyped: Both have it, with other types. Across two kinds of warehouse, only the kind of
            value counts.
        changed: In how many of the changed rows it differs.
    """

    name: str
    type_a: str | None
    type_b: str | None
    retyped: bool
    changed: int


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class DiffRow(Record):
    """A row that differs. Its values are those of the shared columns, as text.

    Attributes:
        kind: How it differs.
        copies: How many rows are just like it.
        a: The row in the first table.
        b: The row in the second table.
        changed: The columns that differ, in a changed row.
    """

    kind: DiffKind
    copies: int
    a: dict[str, str | None] | None
    b: dict[str, str | None] | None
    changed: list[str]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class DiffSide(Record):
    """One of two compared tables.

    Attributes:
        label: What the report calls it.
        rows: How many of its rows were compared.
        only_here: How many of them have no partner in the other table.
        repeated_keys: How many values of the key more than one of its rows has. Across warehouses,
            only the fetched rows count.
    """

    label: str
    rows: int
    only_here: int
    repeated_keys: int


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Digest(Record):
    """When nodes landed, against their deadlines.

    Attributes:
        success: None is late, and none has missed its deadline.
        landings: One for each node.
        text: The report in words, as a channel gets it.
    """

    success: bool
    landings: list[Landing]
    text: str


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class DocsResult(Record):
    """What `docs_generate` has written.

    Attributes:
        output_dir: The site's folder.
        catalog_path: dbt's catalog.json.
        pages: How many nodes have a page.
        connected: Whether it holds what the warehouse knows.
    """

    output_dir: str
    catalog_path: str
    pages: int
    connected: bool


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class RunStartedEvent(Record):
    """The selection is known, and nodes are about to run.

    Attributes:
        invocation_id: The id that templates and artifacts see.
        total: How many nodes will finish.
        threads: How many may run at once.
        target: The name of the profile's target.
    """

    kind: Literal["run_started"] = "run_started"
    invocation_id: str
    total: int
    threads: int
    target: str


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class NodeStartedEvent(Record):
    """A worker has taken a node.

    Attributes:
        id: The node's `unique_id`.
        name: The node's name.
        type: What the node is.
    """

    kind: Literal["node_started"] = "node_started"
    id: str
    name: str
    type: ResourceType


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class NodeFinishedEvent(Record):
    """A node has ended, or was skipped.

    Attributes:
        result: What became of it.
    """

    kind: Literal["node_finished"] = "node_finished"
    result: NodeResult


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class LogEvent(Record):
    """A line from a template's `log` or `print`, or from the engine.

    Attributes:
        level: How much it matters.
        message: The line.
        node: The `unique_id` of the node that it is about.
    """

    kind: Literal["log"] = "log"
    level: LogLevel
    message: str
    node: str | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class WarningEvent(Record):
    """Something is probably wrong, and the call goes on.

    Attributes:
        diagnostic: What and where.
    """

    kind: Literal["warning"] = "warning"
    diagnostic: Diagnostic


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Finding(Record):
    """One thing that holds for a number of nodes.

    Attributes:
        kind: What it means.
        summary: What was found.
        subjects: The ids of the nodes. Where no node is concerned, the places in files.
        details: For the first subjects: a place and a hint, or how they differ. `-` is dbt and `+`
            weirline.
    """

    kind: FindingKind
    summary: str
    subjects: list[str]
    details: dict[str, str]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class FreshnessResult(Record):
    """What became of a `source freshness`.

    Attributes:
        run: A result for each source and project hook. A source has the status `warn` when it is
            older than its `warn_after`, `fail` when older than its `error_after`, and `error` when
            it could not be measured.
        sources: The sources that were measured.
    """

    run: RunResult
    sources: list[SourceAge]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Graph(Record):
    """Selected nodes and the dependencies among them.

    Where a path between two of them leads only through nodes that were not selected, they are
    joined by an edge, so the graph is safe to schedule from.

    Attributes:
        nodes: The nodes, by id.
        order: Their ids, each after all of its parents.
        edges: Pairs of a parent's and a child's id.
        parents: For each id, the ids that it depends on.
        children: For each id, the ids that depend on it.
    """

    nodes: dict[str, Node]
    order: list[str]
    edges: list[tuple[str, str]]
    parents: dict[str, list[str]]
    children: dict[str, list[str]]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class History(Record):
    """What has run, the latest first.

    Attributes:
        runs: The invocations. With a selection or a job, those of the results.
        results: The results of the selected nodes, the job or the invocation. Otherwise none.
    """

    runs: list[PastRun]
    results: list[PastResult]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ImpactResult(Record):
    """What the working tree changes against a commit, and what that reaches.

    Attributes:
        success: Nothing reads a column that is gone, and whatever was built for the diffs
            succeeded.
        changed: The models, seeds, snapshots and sources whose own definition differs, parents
            first.
        affected: The nodes that differ through their parents, parents first. Some may be changed
            too.
        tests: The ids of the tests that are new or edited.
        broken: The places that still read a column or a table that is gone.
        diffs: With `diff`, each model and seed that was built, against production.
        markdown: All of this as a comment for a pull request.
    """

    success: bool
    changed: list[ImpactedNode]
    affected: list[ImpactedNode]
    tests: list[str]
    broken: list[BrokenRead]
    diffs: list[DataDiff]
    markdown: str


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ImpactedNode(Record):
    """A node that differs.

    Attributes:
        id: dbt's `unique_id`.
        name: As in `orders`, or for a source `shop.payments`.
        resource_type: What it is.
        path: Its file.
        owner: Who answers for it.
        change: The kind of its own edit. None among the affected nodes.
        causes: What was edited.
        added: Its new columns.
        removed: The columns that it has lost.
        changed: The columns, or a dashboard's fields, that may have other values.
        rows: Whether it may have other rows, and so other values in any column.
        reordered: Whether its columns come in another order.
        unknown: Why it is treated as wholly affected, if that could not be worked out.
    """

    id: str
    name: str
    resource_type: ResourceType
    path: str
    owner: str | None
    change: ChangeKind | None
    causes: list[str]
    added: list[str]
    removed: list[str]
    changed: list[str]
    rows: bool
    reordered: bool
    unknown: str | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Incidents(Record):
    """The incidents of a target.

    Attributes:
        open: Those that are open, each as it was announced.
        sent: How many messages this call has delivered.
        undelivered: The messages that wait for a later call.
    """

    open: list[Alert]
    sent: int
    undelivered: list[Undelivered]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class InstalledPackage(Record):
    """One package that a project uses, by itself or through another.

    Attributes:
        name: The name of its folder.
        source: Its name on the hub, its URL without credentials, or its path.
        version: Its version on the hub, or its git commit.
        newer_version: The hub's latest version, if that is a later one.
    """

    name: str
    source: str
    version: str | None
    newer_version: str | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Landing(Record):
    """One node in its current period: since the last tick of its schedule, or since midnight.

    Attributes:
        id: The node's `unique_id`.
        name: The node's name.
        owner: Who answers for it.
        status: Whether it was built in time.
        since: When the period began.
        deadline: When it had to land, if it has a deadline.
        landed_at: When its first build of the period ended.
    """

    id: str
    name: str
    owner: str | None
    status: Punctuality
    since: datetime
    deadline: datetime | None
    landed_at: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class LineageEntry(Record):
    """A column, a dashboard's field, or the rows of a table.

    Attributes:
        node: The id of its node.
        name: The node's name, as in `orders` or `shop.payments`.
        resource_type: What the node is.
        column: None for the node's rows as a whole, and `*` for its columns that cannot be listed.
        links: What it comes from; or downstream, what comes from it.
        outside: The columns that it comes from in tables that are named without `ref` or `source`.
        unknown: Why it may come from more than is known.
    """

    node: str
    name: str
    resource_type: ResourceType
    column: str | None
    links: list[LineageLink]
    outside: list[str]
    unknown: str | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class LineageLink(Record):
    """A step from one entry to another.

    Attributes:
        entry: A position in `entries`.
        usage: How the later of the two uses the earlier.
    """

    entry: int
    usage: Usage


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class LineageResult(Record):
    """Where columns come from, or where they go. It is a graph, since paths meet again.

    Attributes:
        asked: How many of the leading `entries` were asked for. The others are reached from them.
        entries: Each column once, and each table whose rows matter.
    """

    asked: int
    entries: list[LineageEntry]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class MacroFrame(Record):
    """One macro that was running when a template failed.

    Attributes:
        name: The macro's name.
        path: The file that called it.
        line: The line of the call.
    """

    name: str
    path: str
    line: int | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class MonitorPoint(Record):
    """One metric of one table in one bucket of time. It is a row of the table `monitor_points`.

    Attributes:
        id: What `monitor mark` takes.
        node_id: The `unique_id` of the model or source.
        metric: `volume`, `freshness`, `schema`, `<column>.<statistic>`, or a metric's own name.
        bucket_start: When the bucket starts.
        bucket_seconds: How long it is.
        contributors: For a `sum` or an `avg` in SQL: how many rows have added something to it.
        observed: The value. A bucket with no rows has only counts and sums.
        expected: The forecast.
        lower_bound: The least value that is normal.
        upper_bound: The greatest.
        verdict: What the monitor made of it.
        mark: What a person has said of it. The table `monitor_marks` holds these.
        detail: For `schema`: the columns and their types, as JSON.
    """

    id: str
    node_id: str
    metric: str
    bucket_start: datetime
    bucket_seconds: int
    contributors: int | None
    observed: float | None
    expected: float | None
    lower_bound: float | None
    upper_bound: float | None
    verdict: PointVerdict
    mark: PointMark | None
    detail: str | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class MonitorResult(Record):
    """What became of a `monitor`.

    Attributes:
        run: A result for each table. It has the status `fail` with an open anomaly, `warn` with too
            little history to judge or an anomaly that has come and gone since the last call, and
            `error` if it could not be measured.
        anomalies: The anomalies that no healthy point has followed.
        points: The points that this call has added, up to 100,000.
    """

    run: RunResult
    anomalies: list[MonitorPoint]
    points: list[MonitorPoint]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class NewModel(Record):
    """A model that has been written.

    Attributes:
        name: Its name.
        folder: The project's folder.
        paths: The new files, from that folder.
        notes: What was guessed, and what to look at.
    """

    name: str
    folder: str
    paths: list[str]
    notes: list[str]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Node(Record):
    """A model, seed, snapshot, test, source or other resource.

    Attributes:
        id: dbt's `unique_id`.
        name: The name that `ref` takes; for a source, that of its table.
        type: What it is.
        package: The project or package that defines it.
        path: Its file, from the project's folder.
        selector: A selector for it, as `ls` prints it.
        description: From its properties.
        tags: From its config.
        config: Every config, with defaults filled in.
        columns: The columns that its properties describe.
        relation: Its table or view, as SQL. Tests and ephemeral models have none.
        depends_on: The ids of what it refers to.
    """

    id: str
    name: str
    type: ResourceType
    package: str
    path: str
    selector: str
    description: str
    tags: list[str]
    config: dict[str, Any]
    columns: list[Column]
    relation: str | None
    depends_on: list[str]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class NodeResult(Record):
    """What became of one node.

    Attributes:
        id: The node's `unique_id`.
        name: The node's name.
        type: What the node is.
        status: How it ended.
        message: What was done, or why not, in a few words.
        decision: What was done with a model, seed or snapshot, and why: the same as `plan` says.
        error: Why it has the status `error`.
        failures: What a test counted.
        rows_affected: The rows written, where the warehouse says.
        cost: What its statements cost, where the warehouse says.
        batches: What became of each batch of a microbatch model.
        twin_matches: For a blue-green model: in how many runs in a row its twin has equalled the
            full build.
        relation: The table or view, as SQL.
        sql: The compiled SQL.
        started_at: When it started, by the wall clock. A skipped node never did.
        seconds: How long it took.
        compile_seconds: The part of `seconds` that went into rendering.
        thread: The worker that ran it, counted from 1.
    """

    id: str
    name: str
    type: ResourceType
    status: Status
    message: str
    decision: Decision | None
    error: Diagnostic | None
    failures: int | None
    rows_affected: int | None
    cost: Cost | None
    batches: BatchResults | None
    twin_matches: int | None
    relation: str | None
    sql: str | None
    started_at: datetime | None
    seconds: float
    compile_seconds: float
    thread: int | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class OperationResult(Record):
    """What became of a `run_operation`.

    Attributes:
        success: The macro ran to its end.
        cancelled: The caller cancelled the call, or its timeout passed.
        value: What the macro returned, or else the text that it wrote.
        error: Why it failed.
        invocation_id: The id that templates and artifacts saw.
        seconds: How long it took.
    """

    success: bool
    cancelled: bool
    value: Any
    error: Diagnostic | None
    invocation_id: str
    seconds: float


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ParseResult(Record):
    """What a project holds.

    Attributes:
        name: The project's name.
        target: The name of the profile's target.
        counts: How many enabled nodes there are of each resource type.
        warnings: What is probably wrong, and did not stop the load.
        manifest_path: Where manifest.json was written, if it was.
    """

    name: str
    target: str
    counts: dict[str, int]
    warnings: list[Diagnostic]
    manifest_path: str | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class PastResult(Record):
    """What became of one node, test, source or outside job. It is a row of the table
    `node_results`.

    Attributes:
        invocation_id: Its invocation.
        command: The verb of that.
        node_id: The node's `unique_id`, or `job.` and an outside job's name.
        name: The node's name.
        resource_type: What the node is. An outside job is an operation.
        owner: Who answered for it then.
        status: How it ended.
        message: What was done, or the error.
        plan_action: What the plan was.
        plan_reason: Why.
        logical_time: The call's `now`.
        finished_at: When it ended.
        seconds: How long it took.
        rows_affected: The rows written, where the warehouse says.
        failures: What a test counted.
        bytes_processed: The bytes read, where the warehouse says.
        bytes_billed: The bytes charged for.
        slot_milliseconds: The time of all the warehouse's workers together.
        relation_database: The database of the relation that it wrote.
        relation_schema: The schema of that.
        relation_name: The name of that.
        recorded_at: When the row was written, by the wall clock.
    """

    invocation_id: str
    command: str
    node_id: str
    name: str
    resource_type: ResourceType
    owner: str | None
    status: Status
    message: str
    plan_action: Action | None
    plan_reason: str | None
    logical_time: datetime
    finished_at: datetime
    seconds: float
    rows_affected: int | None
    failures: int | None
    bytes_processed: int | None
    bytes_billed: int | None
    slot_milliseconds: int | None
    relation_database: str | None
    relation_schema: str | None
    relation_name: str | None
    recorded_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class PastRun(Record):
    """One invocation. It is a row of the table `invocations`.

    Attributes:
        invocation_id: The id that templates and artifacts saw.
        command: The verb, such as `build`.
        status: How it ended.
        logical_time: The call's `now`.
        started_at: When it started.
        seconds: How long it took.
        nodes: How many results it had.
        failed: How many of them are failures or errors.
        message: What stopped it, if it could not run.
        recorded_at: When the row was written, by the wall clock.
    """

    invocation_id: str
    command: str
    status: RunStatus
    logical_time: datetime
    started_at: datetime
    seconds: float
    nodes: int
    failed: int
    message: str | None
    recorded_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class PlannedNode(Record):
    """What `build` would do with one node.

    Attributes:
        id: The node's `unique_id`.
        name: The node's name.
        type: What the node is.
        relation: The table or view, as SQL.
        parents: The tables that it reads, and where each comes from.
        decision: What would be done, and why. A run's result carries the same.
        provisional: The decision may change once the node's parents have been built.
        notes: What else is worth knowing, such as that the model's logic has changed.
        twin_matches: For a blue-green model: in how many runs in a row its twin has equalled the
            full build.
        estimated_bytes: With `estimate`: the bytes that its query would read.
        error: Why it would fail.
    """

    id: str
    name: str
    type: ResourceType
    relation: str | None
    parents: list[PlannedParent]
    decision: Decision
    provisional: bool
    notes: list[str]
    twin_matches: int | None
    estimated_bytes: int | None
    error: Diagnostic | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class PlannedParent(Record):
    """A model, seed, snapshot or source that a node reads, directly or through ephemeral models.

    Attributes:
        id: The parent's `unique_id`.
        name: The parent's name.
        relation: The table or view that is read, as SQL.
        origin: Whose it is.
    """

    id: str
    name: str
    relation: str
    origin: ParentOrigin


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Preview(Record):
    """The first rows that a node gives, for people to look at. `query` gives exact Arrow data.

    Attributes:
        id: The node's `unique_id`.
        name: The node's name.
        sql: The compiled SQL, without the limit.
        columns: The result's columns.
        rows: The rows. A value that JSON cannot hold exactly is text.
    """

    id: str
    name: str
    sql: str
    columns: list[Column]
    rows: list[list[Any]]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Prunable(Record):
    """A relation that may be removed.

    Attributes:
        name: Its schema and its name, by which options name it.
        kind: What it is.
        reason: Why it is listed.
        action: What this call did.
        built_at: When weirline last built it, if the history says.
        expires_at: For an archive: from when `apply` drops it.
        error: Why it failed.
    """

    name: str
    kind: RelationKind
    reason: PruneReason
    action: PruneAction
    built_at: datetime | None
    expires_at: datetime | None
    error: Diagnostic | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Rendered(Record):
    """What a template gives.

    Attributes:
        sql: Absent if the file defines no enabled node, as a file of macros does not.
        approximate: The template asks the warehouse, so it was rendered with `execute` false.
    """

    sql: str | None
    approximate: bool


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class RunResult(Record):
    """What became of a `build`, `run`, `seed` or `test`.

    Attributes:
        success: Every selected node ran, and none failed. Warnings do not count.
        cancelled: The caller cancelled the run, or its timeout passed.
        invocation_id: The id that templates and artifacts saw.
        results: One for each selected node and each hook of the run, in the order in which they
            ended.
        seconds: How long the run took.
    """

    success: bool
    cancelled: bool
    invocation_id: str
    results: list[NodeResult]
    seconds: float


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class RunTask(Record):
    """What one worker does at a time: a node with its tests.

    Attributes:
        id: The node's `unique_id`, which `run_nodes` takes.
        name: The node's name.
        parents: The tasks that must have succeeded first.
    """

    id: str
    name: str
    parents: list[str]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class SearchHit(Record):
    """One result of a search.

    Attributes:
        kind: What it is.
        id: The `unique_id` of the node; or the owner or the tag.
        name: The node's name.
        column: The column of that node.
        about: The start of the node's description.
        score: The higher, the better.
    """

    kind: SearchKind
    id: str
    name: str
    column: str | None
    about: str
    score: int


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ShipResult(Record):
    """What became of the events of a call.

    Attributes:
        stored: How many were new, and are stored now.
        repeated: How many had been stored before.
        rejected: How many went to the table of dead letters.
        reasons: How many of those had each reason.
        tables: The sanitised table of each type, with its schema.
    """

    stored: int
    repeated: int
    rejected: int
    reasons: dict[str, int]
    tables: dict[str, str]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class SlackAnswer(Record):
    """What to answer Slack.

    Attributes:
        status: The HTTP status: 200, or 401 if the request is not Slack's.
        marked: The points that the click has marked.
    """

    status: int
    marked: list[MonitorPoint]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class SourceAge(Record):
    """The age of one source.

    Attributes:
        id: The source's `unique_id`.
        max_loaded_at: When its newest row was loaded. An empty table has no such time, and is too
            old.
        snapshotted_at: The time against which that was measured.
        age_seconds: The seconds between the two.
    """

    id: str
    max_loaded_at: datetime | None
    snapshotted_at: datetime
    age_seconds: float | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class TableProfile(Record):
    """The statistics of one table.

    Attributes:
        id: The node's `unique_id`.
        name: The node's name.
        rows: How many rows it has.
        columns: Its columns, in order.
    """

    id: str
    name: str
    rows: int
    columns: list[ColumnProfile]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Undelivered(Record):
    """A message that has not reached its channel.

    Attributes:
        channel: The channel's name.
        summary: The alert's one line.
        error: Why not, if this call has tried.
    """

    channel: str
    summary: str
    error: str | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class VerifiedModel(Record):
    """What `verify` found for one model.

    Attributes:
        id: The model's `unique_id`.
        name: The model's name.
        verdict: What was concluded.
        message: The same, in a line.
        diff: The incremental table as side `a`, against the full build as side `b`.
        notes: How the inputs were cut or fed, and what the comparison could not tell.
        error: Why it has the verdict `error`.
    """

    id: str
    name: str
    verdict: Verdict
    message: str
    diff: Diff | None
    notes: list[str]
    error: Diagnostic | None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class VerifyResult(Record):
    """What became of a `verify`.

    Attributes:
        success: No model has drift that is left, or an error.
        models: The selected incremental models, in the order of the graph.
    """

    success: bool
    models: list[VerifiedModel]


Action: TypeAlias = Literal[
    "build", "rebuild", "increment", "replace_window", "replace_keys", "test", "nothing", "fail"
]
"""What is done with a node."""

AdviceKind: TypeAlias = Literal["make_incremental", "unread", "widen_window"]
"""What could be done with a model."""

AlertSeverity: TypeAlias = Literal["warn", "error"]
"""How much an incident matters."""

AlertState: TypeAlias = Literal["opened", "resolved", "report"]
"""What an alert announces."""

Cause: TypeAlias = Literal[
    "routine",
    "first_build",
    "full_refresh",
    "schedule",
    "logic_changed",
    "columns_changed",
    "no_watermark",
    "input_changed",
    "not_separable",
    "most_rows_changed",
    "parent_rewritten",
    "nothing_new",
    "backfill",
    "repair",
    "blue_green",
]
"""Why it is done."""

ChangeKind: TypeAlias = Literal["cosmetic", "additive", "breaking"]
"""What an edit means to those who read the node."""

CheckFormat: TypeAlias = Literal["github", "gitlab"]
"""A format that a code host reads. Its paths are from the repository's root."""

CheckSeverity: TypeAlias = Literal["info", "warn", "error"]
"""How much a finding matters."""

Code: TypeAlias = Literal[
    "io",
    "invalid_yaml",
    "invalid_project",
    "invalid_profile",
    "invalid_config",
    "invalid_option",
    "invalid_selector",
    "invalid_seed",
    "template_syntax",
    "template_error",
    "unknown_reference",
    "duplicate_name",
    "cycle",
    "duplicate_key",
    "schema_changed",
    "rebuild_refused",
    "invalid_data",
    "test_failed",
    "state",
    "package",
    "python_model",
    "broken_contract",
    "connection",
    "warehouse",
    "unsupported",
    "limit_exceeded",
    "cancelled",
    "closed",
    "internal",
]
"""The kind of a problem, named for what has to be corrected."""

DiffKind: TypeAlias = Literal["changed", "only_a", "only_b"]
"""How a row differs."""

Event: TypeAlias = RunStartedEvent | NodeStartedEvent | NodeFinishedEvent | LogEvent | WarningEvent
"""Something that happened during a call. No event holds a secret."""

FindingKind: TypeAlias = Literal["blocked", "graph", "sql", "behaviour", "not_compared"]
"""What a finding means for a move from dbt."""

IncidentKind: TypeAlias = Literal[
    "failure", "test", "freshness", "anomaly", "drift", "deadline", "sync", "job"
]
"""What has gone wrong."""

IndirectSelection: TypeAlias = Literal["eager", "cautious", "buildable", "empty"]
"""When a test is selected along with the nodes that it refers to."""

JobStatus: TypeAlias = Literal["success", "warn", "error"]
"""How an outside job ended."""

LogLevel: TypeAlias = Literal["debug", "info"]
"""How much a log line matters."""

ParentOrigin: TypeAlias = Literal["built", "target", "production", "state"]
"""Where a parent's rows come from."""

PointMark: TypeAlias = Literal["normal", "anomaly"]
"""What a person says of a point."""

PointVerdict: TypeAlias = Literal["learning", "normal", "anomaly", "tolerated", "new_level"]
"""What a monitor made of a point."""

PruneAction: TypeAlias = Literal["kept", "archived", "restored", "dropped", "failed"]
"""What a call did with a relation."""

PruneReason: TypeAlias = Literal["orphan", "unknown", "stale", "archive"]
"""Why a relation is listed."""

Punctuality: TypeAlias = Literal["on_time", "late", "pending", "missed"]
"""Whether a node was built in time."""

RelationKind: TypeAlias = Literal["table", "view", "materialized_view"]
"""What a relation is."""

ResourceType: TypeAlias = Literal[
    "model",
    "seed",
    "test",
    "source",
    "operation",
    "snapshot",
    "analysis",
    "unit_test",
    "exposure",
    "metric",
    "semantic_model",
    "saved_query",
]
"""What a node is."""

RunStatus: TypeAlias = Literal["running", "success", "failure", "cancelled"]
"""How an invocation ended."""

SearchKind: TypeAlias = Literal[
    "model",
    "seed",
    "snapshot",
    "source",
    "table",
    "analysis",
    "exposure",
    "metric",
    "semantic_model",
    "saved_query",
    "column",
    "owner",
    "tag",
]
"""What a search has found."""

Selectors: TypeAlias = str | Sequence[str]
"""Selectors in dbt's syntax, such as `+orders tag:daily`. A list is the union of its items."""

Status: TypeAlias = Literal[
    "success", "pass", "warn", "fail", "error", "skipped", "cancelled", "partial_success", "no_op"
]
"""How a node ended."""

TaskGrouping: TypeAlias = Literal["model", "group"]
"""What one task of a DAG builds."""

Usage: TypeAlias = Literal[
    "copy", "transformation", "filter", "join", "group", "order", "rows", "exposure", "unknown"
]
"""How one thing depends on another."""

Verdict: TypeAlias = Literal["no_drift", "drift", "repaired", "error"]
"""What `verify` concludes about one model."""

WarningNames: TypeAlias = str | Sequence[str]
"""Kinds of warning, by dbt's names for them, such as `NoNodesForSelectionCriteria`."""
