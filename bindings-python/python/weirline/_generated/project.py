"""`Project`, with a method for each verb.

Generated from core/src/project/verbs.rs by `make generate`. Do not edit.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from weirline._blocking import BlockingProject, OnEvent, StrPath, call_on_folder
from weirline._generated.results import (
    ChangedPaths,
    Compiled,
    DebugResult,
    Graph,
    Node,
    ParseResult,
    Preview,
    ResourceType,
    RunResult,
    Selectors,
)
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
        target_path: StrPath | None = None,
        vars: Mapping[str, Any] | None = None,
        env: Mapping[str, str] | None = None,
        now: datetime | str | None = None,
        duckdb_library: StrPath | None = None,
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
            target_path: Where artifacts go. By default `DBT_TARGET_PATH`, else the project's
                `target-path`.
            vars: Values for `var()`, laid over those of dbt_project.yml.
            env: Environment variables for this project alone, laid over the process's.
            now: The logical time of every call that gives none, in RFC 3339. By default each call's
                start.
            duckdb_library: DuckDB's shared library, unless `WEIRLINE_DUCKDB_LIB` names one.
            on_event: Hears the warnings and logs of this load and of every `reload`.
        """
        super().__init__(
            folder,
            {
                "target": target,
                "profile": profile,
                "profiles_dir": profiles_dir,
                "target_path": target_path,
                "vars": vars,
                "env": env,
                "now": now,
                "duckdb_library": duckdb_library,
            },
            on_event,
        )

    def parse(
        self,
        *,
        write_artifacts: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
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
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> list[Node]:
        """Lists the selected nodes.

        Args:
            select: The nodes to work on. By default all.
            exclude: Nodes to leave out.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "ls",
            {
                "select": select,
                "exclude": exclude,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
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
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> Graph:
        """Gives the selected nodes and the dependencies among them.

        Args:
            select: The nodes to work on. By default all.
            exclude: Nodes to leave out.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "graph",
            {
                "select": select,
                "exclude": exclude,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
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
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        files: Mapping[str, str] | None = None,
        incremental: bool | None = None,
        full_refresh: bool = False,
        inline: str | None = None,
        write_artifacts: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> list[Compiled]:
        """Renders the selected nodes to SQL. It connects only if a template queries.

        Args:
            select: The nodes to work on. By default all.
            exclude: Nodes to leave out.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            files: Unsaved files for this call alone: text by path from the project's folder.
            incremental: Forces what `is_incremental()` gives in incremental models, without asking
                the warehouse.
            full_refresh: Compiles incremental models as a full refresh would.
            inline: Compiles this template in place of a selection.
            write_artifacts: Writes manifest.json, run_results.json and compiled/ to the target
                folder.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "compile",
            {
                "select": select,
                "exclude": exclude,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "files": files,
                "incremental": incremental,
                "full_refresh": full_refresh,
                "inline": inline,
                "write_artifacts": write_artifacts,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
            },
            list[Compiled],
            on_event,
            cancel,
        )

    def show(
        self,
        *,
        select: Selectors | None = None,
        exclude: Selectors | None = None,
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        files: Mapping[str, str] | None = None,
        incremental: bool | None = None,
        full_refresh: bool = False,
        inline: str | None = None,
        limit: int | None = None,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> Preview:
        """Fetches the first rows of one node's query, and builds nothing.

        Args:
            select: The nodes to work on. By default all.
            exclude: Nodes to leave out.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            files: Unsaved files for this call alone: text by path from the project's folder.
            incremental: Forces what `is_incremental()` gives in incremental models, without asking
                the warehouse.
            full_refresh: Shows incremental models as a full refresh would build them.
            inline: Shows this template in place of a selection.
            limit: The most rows to fetch: 5 by default, and all if negative.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "show",
            {
                "select": select,
                "exclude": exclude,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "files": files,
                "incremental": incremental,
                "full_refresh": full_refresh,
                "inline": inline,
                "limit": limit,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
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
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        full_refresh: bool = False,
        fail_fast: bool = False,
        threads: int | None = None,
        write_artifacts: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Loads seeds, builds models and runs tests, in the graph's order.

        Args:
            select: The nodes to work on. By default all.
            exclude: Nodes to leave out.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            full_refresh: Rebuilds incremental models and seeds from nothing.
            fail_fast: Stops everything at the first failure.
            threads: How many nodes may run at once. By default the profile's `threads`.
            write_artifacts: Writes manifest.json, run_results.json and compiled/ to the target
                folder.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "build",
            {
                "select": select,
                "exclude": exclude,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "full_refresh": full_refresh,
                "fail_fast": fail_fast,
                "threads": threads,
                "write_artifacts": write_artifacts,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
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
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        full_refresh: bool = False,
        fail_fast: bool = False,
        threads: int | None = None,
        write_artifacts: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Builds the selected models.

        Args:
            select: The nodes to work on. By default all.
            exclude: Nodes to leave out.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            full_refresh: Rebuilds incremental models and seeds from nothing.
            fail_fast: Stops everything at the first failure.
            threads: How many nodes may run at once. By default the profile's `threads`.
            write_artifacts: Writes manifest.json, run_results.json and compiled/ to the target
                folder.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "run",
            {
                "select": select,
                "exclude": exclude,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "full_refresh": full_refresh,
                "fail_fast": fail_fast,
                "threads": threads,
                "write_artifacts": write_artifacts,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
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
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        full_refresh: bool = False,
        fail_fast: bool = False,
        threads: int | None = None,
        write_artifacts: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Loads the selected seeds.

        Args:
            select: The nodes to work on. By default all.
            exclude: Nodes to leave out.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            full_refresh: Rebuilds incremental models and seeds from nothing.
            fail_fast: Stops everything at the first failure.
            threads: How many nodes may run at once. By default the profile's `threads`.
            write_artifacts: Writes manifest.json, run_results.json and compiled/ to the target
                folder.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "seed",
            {
                "select": select,
                "exclude": exclude,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "full_refresh": full_refresh,
                "fail_fast": fail_fast,
                "threads": threads,
                "write_artifacts": write_artifacts,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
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
        resource_types: Sequence[ResourceType] | None = None,
        exclude_resource_types: Sequence[ResourceType] | None = None,
        full_refresh: bool = False,
        fail_fast: bool = False,
        threads: int | None = None,
        write_artifacts: bool = False,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
        on_event: OnEvent | None = None,
        cancel: Cancel | None = None,
    ) -> RunResult:
        """Runs the selected tests.

        Args:
            select: The nodes to work on. By default all.
            exclude: Nodes to leave out.
            resource_types: Keeps only these kinds of node.
            exclude_resource_types: Leaves out these kinds of node.
            full_refresh: Rebuilds incremental models and seeds from nothing.
            fail_fast: Stops everything at the first failure.
            threads: How many nodes may run at once. By default the profile's `threads`.
            write_artifacts: Writes manifest.json, run_results.json and compiled/ to the target
                folder.
            vars: Values for `var()` in this call, laid over the project's.
            now: The logical time of this call, in RFC 3339: what `run_started_at` gives.
            timeout: Cancels the call after this many seconds.
            debug: Also reports every SQL statement and every `log()` as a log event.
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._call(
            "test",
            {
                "select": select,
                "exclude": exclude,
                "resource_types": resource_types,
                "exclude_resource_types": exclude_resource_types,
                "full_refresh": full_refresh,
                "fail_fast": fail_fast,
                "threads": threads,
                "write_artifacts": write_artifacts,
                "vars": vars,
                "now": now,
                "timeout": timeout,
                "debug": debug,
            },
            RunResult,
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
        target_path: StrPath | None = None,
        vars: Mapping[str, Any] | None = None,
        env: Mapping[str, str] | None = None,
        now: datetime | str | None = None,
        duckdb_library: StrPath | None = None,
    ) -> DebugResult:
        """Checks a folder's project, profile and connection, step by step.

        Args:
            folder: The folder of dbt_project.yml.
            target: The profile's target. By default `DBT_TARGET`, else the one that the profile
                names.
            profile: The profile. By default `DBT_PROFILE`, else the one that dbt_project.yml names.
            profiles_dir: The folder of profiles.yml. By default `DBT_PROFILES_DIR`, the project's
                folder, then ~/.dbt.
            target_path: Where artifacts go. By default `DBT_TARGET_PATH`, else the project's
                `target-path`.
            vars: Values for `var()`, laid over those of dbt_project.yml.
            env: Environment variables for this project alone, laid over the process's.
            now: The logical time of every call that gives none, in RFC 3339. By default each call's
                start.
            duckdb_library: DuckDB's shared library, unless `WEIRLINE_DUCKDB_LIB` names one.
        """
        return call_on_folder(
            folder,
            "debug",
            {
                "target": target,
                "profile": profile,
                "profiles_dir": profiles_dir,
                "target_path": target_path,
                "vars": vars,
                "env": env,
                "now": now,
                "duckdb_library": duckdb_library,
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
        target_path: StrPath | None = None,
        vars: Mapping[str, Any] | None = None,
        env: Mapping[str, str] | None = None,
        now: datetime | str | None = None,
        duckdb_library: StrPath | None = None,
    ) -> ChangedPaths:
        """Removes the folders that a project's `clean-targets` names.

        Args:
            folder: The folder of dbt_project.yml.
            target: The profile's target. By default `DBT_TARGET`, else the one that the profile
                names.
            profile: The profile. By default `DBT_PROFILE`, else the one that dbt_project.yml names.
            profiles_dir: The folder of profiles.yml. By default `DBT_PROFILES_DIR`, the project's
                folder, then ~/.dbt.
            target_path: Where artifacts go. By default `DBT_TARGET_PATH`, else the project's
                `target-path`.
            vars: Values for `var()`, laid over those of dbt_project.yml.
            env: Environment variables for this project alone, laid over the process's.
            now: The logical time of every call that gives none, in RFC 3339. By default each call's
                start.
            duckdb_library: DuckDB's shared library, unless `WEIRLINE_DUCKDB_LIB` names one.
        """
        return call_on_folder(
            folder,
            "clean",
            {
                "target": target,
                "profile": profile,
                "profiles_dir": profiles_dir,
                "target_path": target_path,
                "vars": vars,
                "env": env,
                "now": now,
                "duckdb_library": duckdb_library,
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

    def query(
        self,
        sql: str,
        *,
        vars: Mapping[str, Any] | None = None,
        now: datetime | str | None = None,
        timeout: float | None = None,
        debug: bool = False,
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
            on_event: Hears each event. If it raises, the call is cancelled and raises the same.
            cancel: Stops the call from another thread.
        """
        return self._query(
            sql, {"vars": vars, "now": now, "timeout": timeout, "debug": debug}, on_event, cancel
        )
