"""`Project`, with a method for each verb.

Generated from core/src/project/verbs.rs by `make generate`. Do not edit.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from weirline._blocking import BlockingProject, OnEvent, StrPath, call_on_folder
from weirline._events import Events, lines
from weirline._generated.results import (
    Advice,
    AirflowExport,
    BegunRun,
    ChangedPaths,
    CheckFormat,
    CheckResult,
    CompatResult,
    Compiled,
    DebugResult,
    DepsResult,
    Diff,
    Digest,
    DocsResult,
    FreshnessResult,
    Graph,
    History,
    ImpactResult,
    Incidents,
    IndirectSelection,
    JobStatus,
    LineageResult,
    MonitorPoint,
    MonitorResult,
    NewModel,
    Node,
    OperationResult,
    ParseResult,
    PastResult,
    PlannedNode,
    PointMark,
    Preview,
    Prunable,
    Rendered,
    ResourceType,
    RunResult,
    SearchHit,
    Selectors,
    ShipResult,
    SlackAnswer,
    TableProfile,
    TaskGrouping,
    VerifyResult,
    WarningNames,
)
from weirline._hosting import Channels, Connect, Credentials, Enrichers, Host
from weirline._native import Cancel, Rows


class Project(BlockingProject):
    """A dbt project, loaded once and called from any thread."""

    def __init__(
        self,
        folder: StrPath,
        *,
        target: str | None = None,
        profile: str | None = None,
        profiles_dir: StrPath | None = None,
        output: Mapping[str, Any] | None = None,
        target_path: StrPath | None = None,
        vars: Mapping[str, Any] | None = None,
        env: Mapping[str, str] | None = None,
        now: datetime | str | None = None,
        duckdb_library: StrPath | None = None,
        snowflake_library: StrPath | None = None,
        invocation_command: str | None = None,
        connect: Connect | None = None,
        credentials: Credentials | None = None,
        channels: Channels | None = None,
        enrichers: Enrichers | None = None,
        on_event: OnEvent | None = None,
    ) -> None:
        """Loads the project in a folder.

        It raises `WeirlineError` with every problem found.

        Args:
            folder: The folder of dbt_project.yml.
            target: The profile's target. By default `DBT_TARGET`, else the one that the profile
                names.
            profile: The profile. By default `DBT_PROFILE`, else the one that dbt_project.yml names.
            profiles_dir: The folder of profiles.yml. By default `DBT_PROFILES_DIR`, the project's
                folder, then ~/.dbt.
            output: The keys of one output of a profile, in place of profiles.yml. They are not
                rendered.
            target_path: Where artifacts go. By default `DBT_TARGET_PATH`, else the project's
                `target-path`.
            vars: Values for `var()`, laid over those of dbt_project.yml.
            env: Environment variables for this project alone, laid over the process's.
            now: The logical time of every call that gives none, in RFC 3339. By default each call's
                start.
            duckdb_library: DuckDB's shared library, unless `WEIRLINE_DUCKDB_LIB` names one.
            snowflake_library: Snowflake's ADBC driver, unless `WEIRLINE_SNOWFLAKE_LIB` names one.
            invocation_command: What templates see as `flags.INVOCATION_COMMAND`. By default
                `weirline` and the verb.
            connect: Gives a DB-API connection in autocommit mode for each node, which then closes
                it.
            credentials: Asked before each node for keys of the profile, such as `token`, to lay
                over the others.
            channels: By name, what sends an alert for each channel that has `type: host` in
                weirline.yml.
            enrichers: By field, what gives `ship` the object of each id in a list.
            on_event: Hears the warnings and logs of this load and of every `reload`.
        """
        super().__init__(
            folder,
            {
                "target": target,
                "profile": profile,
                "profiles_dir": profiles_dir,
                "output": output,
                "target_path": target_path,
                "vars": vars,
                "env": env,
                "now": now,
                "duckdb_library": duckdb_library,
                "snowflake_library": snowflake_library,
                "invocation_command": invocation_command,
            },
            on_event,
            Host(connect, credentials, channels, enrichers),
        )

    def parse(
        self,
        *,
        write_artifacts: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> ParseResult:
        """Says what the project holds, and can write manifest.json.

        Args:
            write_artifacts: Writes manifest.json to the target folder.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "parse",
            {
                "write_artifacts": write_artifacts,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            ParseResult,
            on_event,
            cancel,
        )

    def ls(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> list[Node]:
        """Lists the selected nodes.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "ls",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            list[Node],
            on_event,
            cancel,
        )

    def graph(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> Graph:
        """Gives the selected nodes and the dependencies among them.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "graph",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            Graph,
            on_event,
            cancel,
        )

    def compile(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        files: Mapping[str, str] | None = None,
        incremental: bool | None = None,
        full_refresh: bool = False,
        empty: bool = False,
        upstream_prod: bool = False,
        inline: str | None = None,
        write_artifacts: bool = False,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> list[Compiled]:
        """Renders the selected nodes to SQL. It connects only if a template queries.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            files: Unsaved files for this call alone: text by path from the project's folder.
            incremental: Forces what `is_incremental()` gives in incremental models, without asking
                the warehouse.
            full_refresh: Compiles incremental models as a full refresh would.
            empty: Reads every `ref` and `source` with no rows.
            upstream_prod: Reads from production the parents that are not selected.
            inline: Compiles this template in place of a selection.
            write_artifacts: Writes manifest.json, run_results.json and compiled/ to the target
                folder.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "compile",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "files": files,
                "incremental": incremental,
                "full_refresh": full_refresh,
                "empty": empty,
                "upstream_prod": upstream_prod,
                "inline": inline,
                "write_artifacts": write_artifacts,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            list[Compiled],
            on_event,
            cancel,
        )

    def render(
        self,
        *,
        path: str | None = None,
        text: str = "",
        template: str | None = None,
        connect: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> Rendered:
        """Renders one file's text, adding and stripping nothing. It does not connect unless told
        to.

        Args:
            path: The file of a model, snapshot, analysis or singular test, from the project's
                folder. Without it, the text is a query outside the graph.
            text: The file's text, which may be unsaved. It is required.
            template: Renders this in place of `text`, as the node that `text` defines.
            connect: Lets the template ask the warehouse. What it writes there is rolled back.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "render",
            {
                "path": path,
                "text": text,
                "template": template,
                "connect": connect,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            Rendered,
            on_event,
            cancel,
        )

    def show(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        files: Mapping[str, str] | None = None,
        incremental: bool | None = None,
        full_refresh: bool = False,
        empty: bool = False,
        upstream_prod: bool = False,
        inline: str | None = None,
        limit: int | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> Preview:
        """Fetches the first rows of one node's query, and builds nothing.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            files: Unsaved files for this call alone: text by path from the project's folder.
            incremental: Forces what `is_incremental()` gives in incremental models, without asking
                the warehouse.
            full_refresh: Shows incremental models as a full refresh would build them.
            empty: Reads every `ref` and `source` with no rows.
            upstream_prod: Reads from production the parents that are not selected.
            inline: Shows this template in place of a selection.
            limit: The most rows to fetch: 5 by default, and all if negative.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "show",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "files": files,
                "incremental": incremental,
                "full_refresh": full_refresh,
                "empty": empty,
                "upstream_prod": upstream_prod,
                "inline": inline,
                "limit": limit,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            Preview,
            on_event,
            cancel,
        )

    def build(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        full_refresh: bool = False,
        due: bool = False,
        allow_row_loss: bool = False,
        test_before_publish: bool = False,
        fail_fast: bool | None = None,
        empty: bool = False,
        upstream_prod: bool = False,
        sync: bool = False,
        estimate: bool = False,
        store_failures: bool = False,
        event_time_start: datetime | str | None = None,
        event_time_end: datetime | str | None = None,
        threads: int | None = None,
        write_artifacts: bool = False,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Loads seeds, builds models and runs tests, in the graph's order.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            full_refresh: Rebuilds incremental models and seeds from nothing.
            due: Keeps only the nodes whose `run_schedule` has ticked since they were last built,
                with their tests.
            allow_row_loss: Lets a rebuild that weirline decides on go ahead, even if it loses
                history.
            test_before_publish: Publishes a table only if it passes its tests, unless its config
                says otherwise.
            fail_fast: Stops everything at the first failure. By default the project's flag.
            empty: Reads every `ref` and `source` with no rows, to check the SQL cheaply.
            upstream_prod: Reads from production the parents that are not selected.
            sync: For `build`: then syncs the online models that were built and have passed their
                tests.
            estimate: For `plan`: asks the warehouse how many bytes each node would read.
            store_failures: Keeps the failing rows of each test whose config does not say otherwise.
            event_time_start: The first instant that microbatch models cover. It needs
                `event_time_end`.
            event_time_end: The first instant that microbatch models do not cover.
            threads: How many nodes may run at once. By default the profile's `threads`.
            write_artifacts: Writes manifest.json, run_results.json and compiled/ to the target
                folder.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "build",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "full_refresh": full_refresh,
                "due": due,
                "allow_row_loss": allow_row_loss,
                "test_before_publish": test_before_publish,
                "fail_fast": fail_fast,
                "empty": empty,
                "upstream_prod": upstream_prod,
                "sync": sync,
                "estimate": estimate,
                "store_failures": store_failures,
                "event_time_start": event_time_start,
                "event_time_end": event_time_end,
                "threads": threads,
                "write_artifacts": write_artifacts,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            RunResult,
            on_event,
            cancel,
        )

    def run(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        full_refresh: bool = False,
        due: bool = False,
        allow_row_loss: bool = False,
        test_before_publish: bool = False,
        fail_fast: bool | None = None,
        empty: bool = False,
        upstream_prod: bool = False,
        sync: bool = False,
        estimate: bool = False,
        store_failures: bool = False,
        event_time_start: datetime | str | None = None,
        event_time_end: datetime | str | None = None,
        threads: int | None = None,
        write_artifacts: bool = False,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Builds the selected models.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            full_refresh: Rebuilds incremental models and seeds from nothing.
            due: Keeps only the nodes whose `run_schedule` has ticked since they were last built,
                with their tests.
            allow_row_loss: Lets a rebuild that weirline decides on go ahead, even if it loses
                history.
            test_before_publish: Publishes a table only if it passes its tests, unless its config
                says otherwise.
            fail_fast: Stops everything at the first failure. By default the project's flag.
            empty: Reads every `ref` and `source` with no rows, to check the SQL cheaply.
            upstream_prod: Reads from production the parents that are not selected.
            sync: For `build`: then syncs the online models that were built and have passed their
                tests.
            estimate: For `plan`: asks the warehouse how many bytes each node would read.
            store_failures: Keeps the failing rows of each test whose config does not say otherwise.
            event_time_start: The first instant that microbatch models cover. It needs
                `event_time_end`.
            event_time_end: The first instant that microbatch models do not cover.
            threads: How many nodes may run at once. By default the profile's `threads`.
            write_artifacts: Writes manifest.json, run_results.json and compiled/ to the target
                folder.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "run",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "full_refresh": full_refresh,
                "due": due,
                "allow_row_loss": allow_row_loss,
                "test_before_publish": test_before_publish,
                "fail_fast": fail_fast,
                "empty": empty,
                "upstream_prod": upstream_prod,
                "sync": sync,
                "estimate": estimate,
                "store_failures": store_failures,
                "event_time_start": event_time_start,
                "event_time_end": event_time_end,
                "threads": threads,
                "write_artifacts": write_artifacts,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            RunResult,
            on_event,
            cancel,
        )

    def seed(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        full_refresh: bool = False,
        due: bool = False,
        allow_row_loss: bool = False,
        test_before_publish: bool = False,
        fail_fast: bool | None = None,
        empty: bool = False,
        upstream_prod: bool = False,
        sync: bool = False,
        estimate: bool = False,
        store_failures: bool = False,
        event_time_start: datetime | str | None = None,
        event_time_end: datetime | str | None = None,
        threads: int | None = None,
        write_artifacts: bool = False,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Loads the selected seeds.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            full_refresh: Rebuilds incremental models and seeds from nothing.
            due: Keeps only the nodes whose `run_schedule` has ticked since they were last built,
                with their tests.
            allow_row_loss: Lets a rebuild that weirline decides on go ahead, even if it loses
                history.
            test_before_publish: Publishes a table only if it passes its tests, unless its config
                says otherwise.
            fail_fast: Stops everything at the first failure. By default the project's flag.
            empty: Reads every `ref` and `source` with no rows, to check the SQL cheaply.
            upstream_prod: Reads from production the parents that are not selected.
            sync: For `build`: then syncs the online models that were built and have passed their
                tests.
            estimate: For `plan`: asks the warehouse how many bytes each node would read.
            store_failures: Keeps the failing rows of each test whose config does not say otherwise.
            event_time_start: The first instant that microbatch models cover. It needs
                `event_time_end`.
            event_time_end: The first instant that microbatch models do not cover.
            threads: How many nodes may run at once. By default the profile's `threads`.
            write_artifacts: Writes manifest.json, run_results.json and compiled/ to the target
                folder.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "seed",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "full_refresh": full_refresh,
                "due": due,
                "allow_row_loss": allow_row_loss,
                "test_before_publish": test_before_publish,
                "fail_fast": fail_fast,
                "empty": empty,
                "upstream_prod": upstream_prod,
                "sync": sync,
                "estimate": estimate,
                "store_failures": store_failures,
                "event_time_start": event_time_start,
                "event_time_end": event_time_end,
                "threads": threads,
                "write_artifacts": write_artifacts,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            RunResult,
            on_event,
            cancel,
        )

    def test(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        full_refresh: bool = False,
        due: bool = False,
        allow_row_loss: bool = False,
        test_before_publish: bool = False,
        fail_fast: bool | None = None,
        empty: bool = False,
        upstream_prod: bool = False,
        sync: bool = False,
        estimate: bool = False,
        store_failures: bool = False,
        event_time_start: datetime | str | None = None,
        event_time_end: datetime | str | None = None,
        threads: int | None = None,
        write_artifacts: bool = False,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Runs the selected tests.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            full_refresh: Rebuilds incremental models and seeds from nothing.
            due: Keeps only the nodes whose `run_schedule` has ticked since they were last built,
                with their tests.
            allow_row_loss: Lets a rebuild that weirline decides on go ahead, even if it loses
                history.
            test_before_publish: Publishes a table only if it passes its tests, unless its config
                says otherwise.
            fail_fast: Stops everything at the first failure. By default the project's flag.
            empty: Reads every `ref` and `source` with no rows, to check the SQL cheaply.
            upstream_prod: Reads from production the parents that are not selected.
            sync: For `build`: then syncs the online models that were built and have passed their
                tests.
            estimate: For `plan`: asks the warehouse how many bytes each node would read.
            store_failures: Keeps the failing rows of each test whose config does not say otherwise.
            event_time_start: The first instant that microbatch models cover. It needs
                `event_time_end`.
            event_time_end: The first instant that microbatch models do not cover.
            threads: How many nodes may run at once. By default the profile's `threads`.
            write_artifacts: Writes manifest.json, run_results.json and compiled/ to the target
                folder.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "test",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "full_refresh": full_refresh,
                "due": due,
                "allow_row_loss": allow_row_loss,
                "test_before_publish": test_before_publish,
                "fail_fast": fail_fast,
                "empty": empty,
                "upstream_prod": upstream_prod,
                "sync": sync,
                "estimate": estimate,
                "store_failures": store_failures,
                "event_time_start": event_time_start,
                "event_time_end": event_time_end,
                "threads": threads,
                "write_artifacts": write_artifacts,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            RunResult,
            on_event,
            cancel,
        )

    def snapshot(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        full_refresh: bool = False,
        due: bool = False,
        allow_row_loss: bool = False,
        test_before_publish: bool = False,
        fail_fast: bool | None = None,
        empty: bool = False,
        upstream_prod: bool = False,
        sync: bool = False,
        estimate: bool = False,
        store_failures: bool = False,
        event_time_start: datetime | str | None = None,
        event_time_end: datetime | str | None = None,
        threads: int | None = None,
        write_artifacts: bool = False,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Brings the selected snapshots up to date.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            full_refresh: Rebuilds incremental models and seeds from nothing.
            due: Keeps only the nodes whose `run_schedule` has ticked since they were last built,
                with their tests.
            allow_row_loss: Lets a rebuild that weirline decides on go ahead, even if it loses
                history.
            test_before_publish: Publishes a table only if it passes its tests, unless its config
                says otherwise.
            fail_fast: Stops everything at the first failure. By default the project's flag.
            empty: Reads every `ref` and `source` with no rows, to check the SQL cheaply.
            upstream_prod: Reads from production the parents that are not selected.
            sync: For `build`: then syncs the online models that were built and have passed their
                tests.
            estimate: For `plan`: asks the warehouse how many bytes each node would read.
            store_failures: Keeps the failing rows of each test whose config does not say otherwise.
            event_time_start: The first instant that microbatch models cover. It needs
                `event_time_end`.
            event_time_end: The first instant that microbatch models do not cover.
            threads: How many nodes may run at once. By default the profile's `threads`.
            write_artifacts: Writes manifest.json, run_results.json and compiled/ to the target
                folder.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "snapshot",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "full_refresh": full_refresh,
                "due": due,
                "allow_row_loss": allow_row_loss,
                "test_before_publish": test_before_publish,
                "fail_fast": fail_fast,
                "empty": empty,
                "upstream_prod": upstream_prod,
                "sync": sync,
                "estimate": estimate,
                "store_failures": store_failures,
                "event_time_start": event_time_start,
                "event_time_end": event_time_end,
                "threads": threads,
                "write_artifacts": write_artifacts,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            RunResult,
            on_event,
            cancel,
        )

    def plan(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        full_refresh: bool = False,
        due: bool = False,
        allow_row_loss: bool = False,
        test_before_publish: bool = False,
        fail_fast: bool | None = None,
        empty: bool = False,
        upstream_prod: bool = False,
        sync: bool = False,
        estimate: bool = False,
        store_failures: bool = False,
        event_time_start: datetime | str | None = None,
        event_time_end: datetime | str | None = None,
        threads: int | None = None,
        write_artifacts: bool = False,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> list[PlannedNode]:
        """Says for each selected node what `build` would do, and why. It changes nothing.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            full_refresh: Rebuilds incremental models and seeds from nothing.
            due: Keeps only the nodes whose `run_schedule` has ticked since they were last built,
                with their tests.
            allow_row_loss: Lets a rebuild that weirline decides on go ahead, even if it loses
                history.
            test_before_publish: Publishes a table only if it passes its tests, unless its config
                says otherwise.
            fail_fast: Stops everything at the first failure. By default the project's flag.
            empty: Reads every `ref` and `source` with no rows, to check the SQL cheaply.
            upstream_prod: Reads from production the parents that are not selected.
            sync: For `build`: then syncs the online models that were built and have passed their
                tests.
            estimate: For `plan`: asks the warehouse how many bytes each node would read.
            store_failures: Keeps the failing rows of each test whose config does not say otherwise.
            event_time_start: The first instant that microbatch models cover. It needs
                `event_time_end`.
            event_time_end: The first instant that microbatch models do not cover.
            threads: How many nodes may run at once. By default the profile's `threads`.
            write_artifacts: Writes manifest.json, run_results.json and compiled/ to the target
                folder.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "plan",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "full_refresh": full_refresh,
                "due": due,
                "allow_row_loss": allow_row_loss,
                "test_before_publish": test_before_publish,
                "fail_fast": fail_fast,
                "empty": empty,
                "upstream_prod": upstream_prod,
                "sync": sync,
                "estimate": estimate,
                "store_failures": store_failures,
                "event_time_start": event_time_start,
                "event_time_end": event_time_end,
                "threads": threads,
                "write_artifacts": write_artifacts,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            list[PlannedNode],
            on_event,
            cancel,
        )

    def backfill(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        start: datetime | str | None = None,
        end: datetime | str | None = None,
        restart: bool = False,
        allow_row_loss: bool = False,
        threads: int | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Recomputes a range of time in the selected models, in the graph's order.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            start: The first instant of the range. It is required.
            end: The first instant after the range. It is required.
            restart: Also redoes what an interrupted backfill of the same range and models had
                finished.
            allow_row_loss: Lets stored rows go even where the inputs may no longer reach back to
                them.
            threads: How many models may run at once. By default the profile's `threads`.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "backfill",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "start": start,
                "end": end,
                "restart": restart,
                "allow_row_loss": allow_row_loss,
                "threads": threads,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            RunResult,
            on_event,
            cancel,
        )

    def plan_backfill(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        start: datetime | str | None = None,
        end: datetime | str | None = None,
        restart: bool = False,
        allow_row_loss: bool = False,
        threads: int | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> list[PlannedNode]:
        """Says what `backfill` would do with each selected model. It changes nothing.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            start: The first instant of the range. It is required.
            end: The first instant after the range. It is required.
            restart: Also redoes what an interrupted backfill of the same range and models had
                finished.
            allow_row_loss: Lets stored rows go even where the inputs may no longer reach back to
                them.
            threads: How many models may run at once. By default the profile's `threads`.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "plan_backfill",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "start": start,
                "end": end,
                "restart": restart,
                "allow_row_loss": allow_row_loss,
                "threads": threads,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            list[PlannedNode],
            on_event,
            cancel,
        )

    def diff(
        self,
        *,
        a: str = "",
        b: str | None = None,
        target_a: str | None = None,
        target_b: str | None = None,
        key: Sequence[str] | None = None,
        tolerance: float | None = None,
        limit: int | None = None,
        columns: Sequence[str] | None = None,
        exclude_columns: Sequence[str] | None = None,
        condition: str | None = None,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> Diff:
        """Compares two tables, in one warehouse or in two. It changes nothing.

        Args:
            a: The first table: a model, `source.table` or `schema.table`. It is required.
            b: The second table. By default the same as `a`, in another target.
            target_a: The target that has the first table. By default the project's.
            target_b: The target that has the second table. By default the project's.
            key: The columns by which rows are matched; an empty list for none. By default the
                model's `unique_key`, or its tested primary key.
            tolerance: How far apart two numbers may be, outside the key. By default they must be
                equal.
            limit: How many sample rows to give of each kind of difference. By default 5.
            columns: Compares only these columns and the key.
            exclude_columns: Leaves out these columns.
            condition: SQL that picks the rows of both tables, as it would follow `where`.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "diff",
            {
                "a": a,
                "b": b,
                "target_a": target_a,
                "target_b": target_b,
                "key": key,
                "tolerance": tolerance,
                "limit": limit,
                "columns": columns,
                "exclude_columns": exclude_columns,
                "condition": condition,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            Diff,
            on_event,
            cancel,
        )

    def new_base_event(
        self,
        *,
        table: str = "",
        name: str | None = None,
        folder: str | None = None,
        id: str | None = None,
        event_time: str | None = None,
        arrival_time: str | None = None,
        payload: str | None = None,
        sample_size: int | None = None,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> NewModel:
        """Writes a base model and its YAML for a table of events with a JSON payload.

        Args:
            table: The table of events: `schema.table`, `source.table` or a model. It is required.
            name: The new model's name. By default `base_` and the table's.
            folder: Where its files go, from the project's folder. By default the first of `model-
                paths`.
            id: The column that identifies an event. By default it is guessed, as are the next
                three.
            event_time: The column that says when an event happened.
            arrival_time: The column that says when a row arrived in the table.
            payload: The column that holds JSON.
            sample_size: How many of the latest payloads are searched for fields, and how many
                others. By default 1000.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "new_base_event",
            {
                "table": table,
                "name": name,
                "folder": folder,
                "id": id,
                "event_time": event_time,
                "arrival_time": arrival_time,
                "payload": payload,
                "sample_size": sample_size,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            NewModel,
            on_event,
            cancel,
        )

    def verify(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        replay: int | None = None,
        repair: bool = False,
        allow_row_loss: bool = False,
        time_columns: Sequence[str] | None = None,
        late: str | None = None,
        samples: int | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> VerifyResult:
        """Compares incremental models with their full builds: their tables, or with `replay`
        their logic.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            replay: Tests the logic and not the table: feeds the inputs in this many slices of time,
                2 to 100.
            repair: Replaces a table that has drifted by its full build, unless that would lose
                history.
            allow_row_loss: Lets a repair lose history.
            time_columns: The columns that say when the inputs' rows arrived, each as `column` or
                `input=column`.
            late: How late a replay's late rows may be, as `3 days`. By default what the model
                allows for.
            samples: How many differing rows of each kind to give. By default 5.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "verify",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "replay": replay,
                "repair": repair,
                "allow_row_loss": allow_row_loss,
                "time_columns": time_columns,
                "late": late,
                "samples": samples,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            VerifyResult,
            on_event,
            cancel,
        )

    def retry(
        self,
        *,
        state: StrPath | None = None,
        full_refresh: bool = False,
        threads: int | None = None,
        write_artifacts: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Repeats the command that wrote run_results.json, for the nodes that did not succeed.

        Args:
            state: The folder of run_results.json, from the project's folder. By default the target
                folder.
            full_refresh: Rebuilds incremental models and seeds from nothing, whatever the last
                command did.
            threads: How many nodes may run at once.
            write_artifacts: Writes manifest.json, run_results.json and compiled/ to the target
                folder.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "retry",
            {
                "state": state,
                "full_refresh": full_refresh,
                "threads": threads,
                "write_artifacts": write_artifacts,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            RunResult,
            on_event,
            cancel,
        )

    def clone_state(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        full_refresh: bool = False,
        threads: int | None = None,
        write_artifacts: bool = False,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Makes the selected nodes clones or views of their relations in `state`.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            full_refresh: Also replaces the relations that the target has.
            threads: How many nodes may be cloned at once. By default the profile's `threads`.
            write_artifacts: Writes manifest.json and run_results.json to the target folder.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "clone_state",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "full_refresh": full_refresh,
                "threads": threads,
                "write_artifacts": write_artifacts,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            RunResult,
            on_event,
            cancel,
        )

    def run_operation(
        self,
        *,
        macro: str = "",
        args: Mapping[str, Any] | None = None,
        write_artifacts: bool = False,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> OperationResult:
        """Calls a macro, and gives what it returns.

        Args:
            macro: The macro's name, which may be `package.name`.
            args: Its arguments, by name.
            write_artifacts: Writes manifest.json and run_results.json to the target folder.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "run_operation",
            {
                "macro": macro,
                "args": args,
                "write_artifacts": write_artifacts,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            OperationResult,
            on_event,
            cancel,
        )

    def source_freshness(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        threads: int | None = None,
        output_path: StrPath | None = None,
        write_artifacts: bool = False,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> FreshnessResult:
        """Measures the age of the selected sources.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            threads: How many sources may be checked at once. By default the profile's `threads`.
            output_path: Where sources.json goes, from the project's folder. By default into the
                target folder.
            write_artifacts: Writes manifest.json and sources.json to the target folder.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "source_freshness",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "threads": threads,
                "output_path": output_path,
                "write_artifacts": write_artifacts,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            FreshnessResult,
            on_event,
            cancel,
        )

    def check(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        base: str | None = None,
        format: CheckFormat | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> CheckResult:
        """Holds the selected nodes to the rules of weirline.yml. It changes nothing.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            base: A git ref. Only the findings that it does not have are reported.
            format: Also writes the findings in this format, as the result's `report`.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "check",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "base": base,
                "format": format,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            CheckResult,
            on_event,
            cancel,
        )

    def compat(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> CompatResult:
        """Lists what is unsupported or would differ from dbt. It writes nothing and never
        connects.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "compat",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            CompatResult,
            on_event,
            cancel,
        )

    def lineage(
        self,
        *,
        column: str | None = None,
        downstream: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> LineageResult:
        """Traces columns to where they come from, or to what is made of them.

        Args:
            column: `model.column` or `source.table.column`; or a model, for all of its columns. By
                default every column of the project.
            downstream: Follows it to what is made of it, and not to where it comes from.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "lineage",
            {
                "column": column,
                "downstream": downstream,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            LineageResult,
            on_event,
            cancel,
        )

    def impact(
        self,
        *,
        base: str = "",
        diff: bool = False,
        threads: int | None = None,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> ImpactResult:
        """Compares the project with a git commit, and says what each change reaches.

        Args:
            base: The git branch, tag or commit to compare with. It is required.
            diff: Also builds those models in full from production's tables, and compares each with
                production.
            threads: How many models may be built at once. By default the profile's `threads`.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "impact",
            {
                "base": base,
                "diff": diff,
                "threads": threads,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            ImpactResult,
            on_event,
            cancel,
        )

    def due(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> list[str]:
        """Gives the ids of the selected nodes whose `run_schedule` has ticked since they were
        last built.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "due",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            list[str],
            on_event,
            cancel,
        )

    def begin_run(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        tasks: Sequence[str] | None = None,
        full_refresh: bool = False,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> BegunRun:
        """Begins a `build` whose tasks the caller schedules, and fires `on-run-start`.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            tasks: Keeps only these tasks of the selection, by id.
            full_refresh: Rebuilds incremental models and seeds from nothing.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "begin_run",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "tasks": tasks,
                "full_refresh": full_refresh,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            BegunRun,
            on_event,
            cancel,
        )

    def run_nodes(
        self,
        *,
        ticket: str = "",
        nodes: Sequence[str] | None = None,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Builds some tasks of a run that has begun, in this process or any other.

        Args:
            ticket: From `begin_run`.
            nodes: The ids of tasks. Each node runs with its tests.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "run_nodes",
            {
                "ticket": ticket,
                "nodes": nodes,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            RunResult,
            on_event,
            cancel,
        )

    def finish_run(
        self,
        *,
        ticket: str = "",
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Ends a run that has begun: fires `on-run-end`, and gives each node's last result.

        Args:
            ticket: From `begin_run`.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "finish_run",
            {
                "ticket": ticket,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            RunResult,
            on_event,
            cancel,
        )

    def airflow_export(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        output_path: StrPath | None = None,
        group_by: TaskGrouping | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> AirflowExport:
        """Writes the file from which `weirline.airflow` makes a DAG for each schedule.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            output_path: The file to write. By default airflow.json in the target folder.
            group_by: What one task builds. By default a model, or in a DAG of over 500 a group.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "airflow_export",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "output_path": output_path,
                "group_by": group_by,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            AirflowExport,
            on_event,
            cancel,
        )

    def history(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        invocation: str | None = None,
        job: str | None = None,
        limit: int | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> History:
        """Reads the history of this target from the warehouse.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            invocation: Gives the results of this invocation, by its id or the start of that.
            job: Gives the results of this outside job.
            limit: The most invocations to give, or with a selection the most results of each node.
                By default 20.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "history",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "invocation": invocation,
                "job": job,
                "limit": limit,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            History,
            on_event,
            cancel,
        )

    def record(
        self,
        *,
        job: str = "",
        status: JobStatus | None = None,
        message: str | None = None,
        seconds: float | None = None,
        rows: int | None = None,
        owner: str | None = None,
        feeds: Selectors | None = None,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> PastResult:
        """Adds an outside job to the history, and opens or ends its incident.

        Args:
            job: The job's name, such as that of a loader.
            status: How it ended. By default `success`.
            message: What it did, or its error. An alert carries this as it is.
            seconds: How long it took.
            rows: How many rows it wrote.
            owner: Who answers for it. By default the owner of what it feeds.
            feeds: The sources that it loads, as a selector. Its incidents say what they block, and
                follow their routes.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "record",
            {
                "job": job,
                "status": status,
                "message": message,
                "seconds": seconds,
                "rows": rows,
                "owner": owner,
                "feeds": feeds,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            PastResult,
            on_event,
            cancel,
        )

    def monitor(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        since: datetime | str | None = None,
        threads: int | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> MonitorResult:
        """Measures the new buckets of the tables that have `monitors`, and judges them.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            since: Measures the buckets from this time on again, as after a backfill.
            threads: How many tables may be scanned at once. By default the profile's `threads`.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "monitor",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "since": since,
                "threads": threads,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            MonitorResult,
            on_event,
            cancel,
        )

    def monitor_mark(
        self,
        *,
        ids: Sequence[str] | None = None,
        mark: PointMark | None = None,
        user: str | None = None,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> list[MonitorPoint]:
        """Says that points are normal or anomalies, which changes the intervals of later ones.

        Args:
            ids: The ids of the points.
            mark: What they are.
            user: Who says so.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "monitor_mark",
            {
                "ids": ids,
                "mark": mark,
                "user": user,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            list[MonitorPoint],
            on_event,
            cancel,
        )

    def profile(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> list[TableProfile]:
        """Gives the statistics of each column of the selected tables.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "profile",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            list[TableProfile],
            on_event,
            cancel,
        )

    def incidents(
        self,
        *,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> Incidents:
        """Lists the open incidents, and the alerts that wait. It changes nothing.

        Args:
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "incidents",
            {
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            Incidents,
            on_event,
            cancel,
        )

    def alert(
        self,
        *,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> Incidents:
        """Checks the deadlines, and sends the alerts that wait.

        Args:
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "alert",
            {
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            Incidents,
            on_event,
            cancel,
        )

    def digest(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        send: Sequence[str] | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> Digest:
        """Says when the selected nodes landed, against their deadlines.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            send: Also sends it to these channels of weirline.yml.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "digest",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "send": send,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            Digest,
            on_event,
            cancel,
        )

    def answer_slack(
        self,
        *,
        body: str = "",
        timestamp: str = "",
        signature: str = "",
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> SlackAnswer:
        """Answers a click on a button of an anomaly's Slack message, if Slack has signed it.

        Args:
            body: The body, exactly as it came.
            timestamp: The header `X-Slack-Request-Timestamp`.
            signature: The header `X-Slack-Signature`.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "answer_slack",
            {
                "body": body,
                "timestamp": timestamp,
                "signature": signature,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            SlackAnswer,
            on_event,
            cancel,
        )

    def prune(
        self,
        *,
        stale: str | None = None,
        apply: bool = False,
        names: Sequence[str] | None = None,
        restore: str | None = None,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> list[Prunable]:
        """Lists the relations that no node produces, and archives or restores them if asked.

        Args:
            stale: Also lists the models that have not been built for this long, as in `60 days`.
            apply: Archives the orphans that weirline built, and drops the archives that are past
                their grace period.
            names: With `apply`: stale models and unknown tables to archive too, as `name` or
                `schema.name`.
            restore: An archive to bring back, by the name that it had.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "prune",
            {
                "stale": stale,
                "apply": apply,
                "names": names,
                "restore": restore,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            list[Prunable],
            on_event,
            cancel,
        )

    def advise(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        period: str | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> list[Advice]:
        """Ranks savings from the history, by owner.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            period: How much of the history counts. By default `30 days`.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "advise",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "period": period,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            list[Advice],
            on_event,
            cancel,
        )

    def ship(
        self,
        events: Events = (),
        *,
        input_path: StrPath | None = None,
        memory_limit: int | None = None,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> ShipResult:
        """Stores a batch of events, or those of a file, and returns once they are stored.

        Args:
            events: Each a mapping, or JSON as text or bytes.
            input_path: In place of those, a file of JSON lines. `-` is standard input.
            memory_limit: The megabytes that DuckDB may use, which otherwise caches all the ids that
                it has stored. It also binds the calls that run at the same time.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "ship",
            {
                "events": lines(events),
                "input_path": input_path,
                "memory_limit": memory_limit,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            ShipResult,
            on_event,
            cancel,
        )

    def sync(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        watch: bool = False,
        interval: float | None = None,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Sends to the metric store the rows of the selected online models that have changed.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            watch: Goes on until it is cancelled, and syncs each model again when the history has a
                new build of it.
            interval: The seconds between two looks at the history. By default 30.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "sync",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "watch": watch,
                "interval": interval,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            RunResult,
            on_event,
            cancel,
        )

    def docs_generate(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        selector: str | None = None,
        indirect_selection: IndirectSelection | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        output_dir: StrPath | None = None,
        empty_catalog: bool = False,
        statistics: bool = False,
        state: StrPath | None = None,
        defer: bool = False,
        defer_state: StrPath | None = None,
        favor_state: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> DocsResult:
        """Writes a static site about the project, and dbt's catalog.json.

        Args:
            select: The nodes to work on. By default those of the default selector, or else all.
            exclude: Nodes to leave out.
            selector: A selector of selectors.yml, in place of `select` and `exclude`.
            indirect_selection: Which tests come with the selected nodes. By default the project's
                flag, or `eager`.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            output_dir: The site's folder. By default `docs` in the target folder.
            empty_catalog: Does not connect, and so shows no health and only the types that are
                declared.
            statistics: Scans each selected table for the statistics of its columns.
            state: The folder of an earlier command's artifacts, from the project's folder.
            defer: Makes `ref` give the state's relation for a node that the target lacks.
            defer_state: The state to defer to, if it is another than `state`.
            favor_state: Defers every node that is not selected, even if the target has it.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "docs_generate",
            {
                "select": select,
                "exclude": exclude,
                "selector": selector,
                "indirect_selection": indirect_selection,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "output_dir": output_dir,
                "empty_catalog": empty_catalog,
                "statistics": statistics,
                "state": state,
                "defer": defer,
                "defer_state": defer_state,
                "favor_state": favor_state,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            DocsResult,
            on_event,
            cancel,
        )

    def docs_serve(
        self,
        *,
        output_dir: StrPath | None = None,
        port: int | None = None,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> str:
        """Serves that site on loopback until the call is cancelled, and then gives the address
        that it had.

        Args:
            output_dir: The site's folder. By default `docs` in the target folder.
            port: By default 8080. With 0, any that is free.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "docs_serve",
            {
                "output_dir": output_dir,
                "port": port,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            str,
            on_event,
            cancel,
        )

    def search(
        self,
        *,
        text: str = "",
        limit: int | None = None,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> list[SearchHit]:
        """Finds nodes, columns, owners and tags, the best first.

        Args:
            text: A few words, or their starts. Small typos are forgiven.
            limit: The most results to give. By default 20.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "search",
            {
                "text": text,
                "limit": limit,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            list[SearchHit],
            on_event,
            cancel,
        )

    @staticmethod
    def debug(
        folder: StrPath,
        *,
        target: str | None = None,
        profile: str | None = None,
        profiles_dir: StrPath | None = None,
        output: Mapping[str, Any] | None = None,
        target_path: StrPath | None = None,
        vars: Mapping[str, Any] | None = None,
        env: Mapping[str, str] | None = None,
        now: datetime | str | None = None,
        duckdb_library: StrPath | None = None,
        snowflake_library: StrPath | None = None,
        invocation_command: str | None = None,
    ) -> DebugResult:
        """Checks a folder's project, profile and connection, step by step.

        Args:
            folder: The folder of dbt_project.yml.
            target: The profile's target. By default `DBT_TARGET`, else the one that the profile
                names.
            profile: The profile. By default `DBT_PROFILE`, else the one that dbt_project.yml names.
            profiles_dir: The folder of profiles.yml. By default `DBT_PROFILES_DIR`, the project's
                folder, then ~/.dbt.
            output: The keys of one output of a profile, in place of profiles.yml. They are not
                rendered.
            target_path: Where artifacts go. By default `DBT_TARGET_PATH`, else the project's
                `target-path`.
            vars: Values for `var()`, laid over those of dbt_project.yml.
            env: Environment variables for this project alone, laid over the process's.
            now: The logical time of every call that gives none, in RFC 3339. By default each call's
                start.
            duckdb_library: DuckDB's shared library, unless `WEIRLINE_DUCKDB_LIB` names one.
            snowflake_library: Snowflake's ADBC driver, unless `WEIRLINE_SNOWFLAKE_LIB` names one.
            invocation_command: What templates see as `flags.INVOCATION_COMMAND`. By default
                `weirline` and the verb.
        """
        return call_on_folder(
            folder,
            "debug",
            {
                "target": target,
                "profile": profile,
                "profiles_dir": profiles_dir,
                "output": output,
                "target_path": target_path,
                "vars": vars,
                "env": env,
                "now": now,
                "duckdb_library": duckdb_library,
                "snowflake_library": snowflake_library,
                "invocation_command": invocation_command,
            },
            DebugResult,
        )

    @staticmethod
    def clean(
        folder: StrPath,
        *,
        target: str | None = None,
        profile: str | None = None,
        profiles_dir: StrPath | None = None,
        output: Mapping[str, Any] | None = None,
        target_path: StrPath | None = None,
        vars: Mapping[str, Any] | None = None,
        env: Mapping[str, str] | None = None,
        now: datetime | str | None = None,
        duckdb_library: StrPath | None = None,
        snowflake_library: StrPath | None = None,
        invocation_command: str | None = None,
    ) -> ChangedPaths:
        """Removes the folders that a project's `clean-targets` names.

        Args:
            folder: The folder of dbt_project.yml.
            target: The profile's target. By default `DBT_TARGET`, else the one that the profile
                names.
            profile: The profile. By default `DBT_PROFILE`, else the one that dbt_project.yml names.
            profiles_dir: The folder of profiles.yml. By default `DBT_PROFILES_DIR`, the project's
                folder, then ~/.dbt.
            output: The keys of one output of a profile, in place of profiles.yml. They are not
                rendered.
            target_path: Where artifacts go. By default `DBT_TARGET_PATH`, else the project's
                `target-path`.
            vars: Values for `var()`, laid over those of dbt_project.yml.
            env: Environment variables for this project alone, laid over the process's.
            now: The logical time of every call that gives none, in RFC 3339. By default each call's
                start.
            duckdb_library: DuckDB's shared library, unless `WEIRLINE_DUCKDB_LIB` names one.
            snowflake_library: Snowflake's ADBC driver, unless `WEIRLINE_SNOWFLAKE_LIB` names one.
            invocation_command: What templates see as `flags.INVOCATION_COMMAND`. By default
                `weirline` and the verb.
        """
        return call_on_folder(
            folder,
            "clean",
            {
                "target": target,
                "profile": profile,
                "profiles_dir": profiles_dir,
                "output": output,
                "target_path": target_path,
                "vars": vars,
                "env": env,
                "now": now,
                "duckdb_library": duckdb_library,
                "snowflake_library": snowflake_library,
                "invocation_command": invocation_command,
            },
            ChangedPaths,
        )

    @staticmethod
    def init(folder: StrPath) -> ChangedPaths:
        """Starts a new project in a folder.

        Args:
            folder: The folder of dbt_project.yml.
        """
        return call_on_folder(folder, "init", {}, ChangedPaths)

    @staticmethod
    def deps(
        folder: StrPath,
        *,
        upgrade: bool = False,
        lock: bool = False,
        vars: Mapping[str, Any] | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
        debug: bool = False,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> DepsResult:
        """Installs the packages that a project lists, and those that they need.

        Args:
            folder: The folder of dbt_project.yml.
            upgrade: Takes the latest versions that fit, whatever package-lock.yml says.
            lock: Brings package-lock.yml up to date, and installs nothing.
            vars: Values for `var()` in packages.yml.
            env: Environment variables for this call alone, laid over the process's.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every request as a log event.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return call_on_folder(
            folder,
            "deps",
            {
                "upgrade": upgrade,
                "lock": lock,
                "vars": vars,
                "env": env,
                "timeout": timeout,
                "debug": debug,
            },
            DepsResult,
            on_event,
            cancel,
        )

    def query(
        self,
        sql: str,
        *,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        warn_error: bool | None = None,
        warn_error_options: Mapping[str, WarningNames] | None = None,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> Rows:
        """Renders a template, runs it, and gives its rows as an Arrow stream.

        Args:
            sql: The query, which may use `ref`, `source`, `var` and macros.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            warn_error: Makes errors of warnings: a test that would warn fails. By default the
                project's flag.
            warn_error_options: The warnings to make an `error` of, to keep as `warn`, or to
                `silence`, by dbt's names.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._query(
            sql,
            {
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
                "warn_error": warn_error,
                "warn_error_options": warn_error_options,
            },
            on_event,
            cancel,
        )
