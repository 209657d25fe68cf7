"""The SQLFluff templater `weirline`.

SQLFluff's Jinja tracer finds which part of a template gave which part of the SQL, by rendering a
marked copy of it. Both renders are the engine's here.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, TemplateError
from sqlfluff.core import FluffConfig
from sqlfluff.core.errors import SQLFluffSkipFile, SQLFluffUserError, SQLTemplaterError
from sqlfluff.core.formatter import FormatterInterface
from sqlfluff.core.plugin import hookimpl
from sqlfluff.core.templaters import JinjaTemplater, RawTemplater, TemplatedFile
from sqlfluff.core.templaters.base import large_file_check

from weirline import Project, Rendered, WeirlineError

__all__ = ["WeirlineTemplater"]

OPENING_SETTINGS = ("profiles_dir", "profile", "target")
SETTINGS = ("project_dir", *OPENING_SETTINGS, "connect", "context")
# What SQLFluff calls a text that has no file.
NAMELESS = ("stdin", "<string>", "<string input>")
APPROXIMATE = (
    "This template asks the warehouse, so it is linted without the answers and is not fixed. "
    "Set `connect = True` under [sqlfluff:templater:weirline] to ask."
)

Templated = tuple[TemplatedFile, list[SQLTemplaterError]]


class WeirlineTemplater(JinjaTemplater):
    """Renders a project's files with its macros, packages and vars."""

    name = "weirline"
    # Each worker process would load the project again.
    templates_in_worker = False

    def __init__(self, override_context: dict[str, Any] | None = None) -> None:
        super().__init__(override_context)
        self._projects: dict[str, Project | WeirlineError] = {}
        self._render: Callable[[str], Rendered] | None = None

    def sequence_files(
        self,
        fnames: list[str],
        config: FluffConfig | None = None,
        formatter: FormatterInterface | None = None,
    ) -> Iterable[str]:
        """Begins a pass over files, which sees the project as it is now."""
        self._projects.clear()
        return fnames

    @large_file_check
    def process(
        self,
        *,
        in_str: str,
        fname: str,
        config: FluffConfig | None = None,
        formatter: FormatterInterface | None = None,
    ) -> Templated:
        """Renders `in_str`, saved or not, as the file `fname`."""
        render = self._render = self._renderer(in_str, fname, config)
        rendered = render(in_str)
        if rendered.sql is None:
            raise SQLFluffSkipFile(
                f"Skipped {fname}: it defines no enabled model, snapshot or test"
            )
        if not in_str:
            return TemplatedFile(in_str, fname=fname), []
        try:
            raw, slices, sql = self.slice_file(in_str, lambda it: render(it).sql or "", config)
            templated = TemplatedFile(in_str, fname, sql, slices, raw)
        except (TemplateError, ValueError, AssertionError, SQLFluffSkipFile) as cause:
            raise _untraceable() from cause
        if not _is_faithful(templated):
            raise _untraceable()
        # SQLFluff fixes no file with a templating problem, even one that only warns. A fix could
        # remove a comma that stands before a loop over the missing answers.
        warning = SQLTemplaterError(APPROXIMATE, line_no=1, line_pos=1, warning=True)
        return templated, [warning] if rendered.approximate else []

    def process_with_variants(
        self,
        *,
        in_str: str,
        fname: str,
        config: FluffConfig | None = None,
        formatter: FormatterInterface | None = None,
    ) -> Iterator[Templated]:
        """Also renders the branches that were not taken, such as `is_incremental()`."""
        variants = super().process_with_variants(
            in_str=in_str, fname=fname, config=config, formatter=formatter
        )
        yield next(variants)
        try:
            yield from ((templated, []) for templated, _ in variants if _is_faithful(templated))
        except (AssertionError, SQLFluffSkipFile):
            return

    def construct_render_func(
        self, fname: str | None = None, config: FluffConfig | None = None
    ) -> tuple[Environment, dict[str, Any], Callable[[str], str]]:
        """Renders the variants of the file last processed. One that raises is left out."""
        render = self._render

        def exactly(template: str) -> str:
            rendered = render(template) if render else None
            if rendered is None or rendered.sql is None or rendered.approximate:
                raise SQLTemplaterError(APPROXIMATE)
            return rendered.sql

        return self._get_jinja_env(config), {}, exactly

    def _get_jinja_env(self, config: FluffConfig | None = None) -> Environment:
        """It only splits templates into tags and text."""
        extensions = ["jinja2.ext.do", "jinja2.ext.loopcontrols"]
        return Environment(keep_trailing_newline=True, extensions=extensions)

    def _renderer(
        self, text: str, fname: str, config: FluffConfig | None
    ) -> Callable[[str], Rendered]:
        settings = _settings(config)
        file = None if fname in NAMELESS else Path(os.path.abspath(fname))
        folder = _project_folder(settings, file)
        path = _path_in(folder, file) if file else None
        # The two renders of a template must agree on the time.
        now = datetime.now(UTC)

        @cache
        def render(template: str) -> Rendered:
            try:
                return self._project(folder, settings).render(
                    path=path,
                    text=text,
                    template=template,
                    connect=settings.get("connect") is True,
                    now=now,
                )
            except WeirlineError as error:
                raise _templating_error(error, path) from None

        return render

    def _project(self, folder: Path, settings: dict[str, Any]) -> Project:
        """Loads each project once, also one that fails to load."""
        key = repr((folder, settings))
        if key not in self._projects:
            given = {name: settings.get(name) for name in OPENING_SETTINGS}
            options: dict[str, Any] = {k: str(v) for k, v in given.items() if v is not None}
            variables = {**(settings.get("context") or {}), **self.override_context}
            try:
                self._projects[key] = Project(folder, vars=variables, **options)
            except WeirlineError as error:
                self._projects[key] = error
        project = self._projects[key]
        if isinstance(project, WeirlineError):
            raise project
        return project


def _settings(config: FluffConfig | None) -> dict[str, Any]:
    settings = dict((config and config.get_section(("templater", "weirline"))) or {})
    for name in settings.keys() - SETTINGS:
        raise SQLFluffUserError(
            f"[sqlfluff:templater:weirline] has no setting '{name}'. It has: {', '.join(SETTINGS)}"
        )
    if settings.get("profiles_dir"):
        settings["profiles_dir"] = os.path.expanduser(settings["profiles_dir"])
    return settings


def _project_folder(settings: dict[str, Any], file: Path | None) -> Path:
    if given := settings.get("project_dir") or os.environ.get("DBT_PROJECT_DIR"):
        return Path(os.path.abspath(os.path.expanduser(given)))
    start = file.parent if file else Path.cwd()
    return next((it for it in (start, *start.parents) if (it / "dbt_project.yml").exists()), start)


def _path_in(folder: Path, file: Path) -> str:
    if not file.is_relative_to(folder):
        folder, file = folder.resolve(), file.resolve()
    return Path(os.path.relpath(file, folder)).as_posix()


def _is_faithful(templated: TemplatedFile) -> bool:
    """Whether each piece that a fix may edit stands in the template as it does in the SQL."""
    return all(
        templated.templated_str[piece.templated_slice]
        in ("", templated.source_str[piece.source_slice])
        for piece in templated.sliced_file
        if piece.slice_type == "literal"
    )


def _untraceable() -> SQLTemplaterError:
    message = "The SQL cannot be traced back to this template, so it is neither linted nor fixed."
    return SQLTemplaterError(message, line_no=1, line_pos=1)


def _templating_error(error: WeirlineError, path: str | None) -> SQLTemplaterError:
    own_path = path or "<inline_query>"
    own = next((it for it in error.diagnostics if it.path == own_path), None)
    problem = own or error.diagnostics[0]
    place = f"{problem.path}:{problem.line or 1}: " if problem.path and not own else ""
    hint = f" ({problem.hint})" if problem.hint else ""
    line = (own and own.line) or 1
    return SQLTemplaterError(place + problem.message + hint, line_no=line, line_pos=1)


@hookimpl
def get_templaters() -> list[type[RawTemplater]]:
    """SQLFluff's hook."""
    return [WeirlineTemplater]
