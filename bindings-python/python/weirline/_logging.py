"""Passes events to the `weirline` logger."""

import logging

from weirline._generated.results import (
    Diagnostic,
    Event,
    LogEvent,
    NodeFinishedEvent,
    NodeResult,
    WarningEvent,
)

logger = logging.getLogger("weirline")
logger.addHandler(logging.NullHandler())

_LEVEL_OF_STATUS = {
    "warn": logging.WARNING,
    "cancelled": logging.WARNING,
    "fail": logging.ERROR,
    "error": logging.ERROR,
}


def log(event: Event) -> None:
    """Logs what people want to read of a call. Each record carries its event as `event`."""
    match event:
        case LogEvent():
            level, text = logging.getLevelNamesMapping()[event.level.upper()], event.message
        case WarningEvent():
            level, text = logging.WARNING, _describe_problem(event.diagnostic)
        case NodeFinishedEvent():
            level = _LEVEL_OF_STATUS.get(event.result.status, logging.INFO)
            text = _describe_result(event.result)
        case _:
            return
    logger.log(level, "%s", text, extra={"event": event})


def _describe_result(result: NodeResult) -> str:
    detail = _describe_problem(result.error) if result.error else result.message
    return f"{result.status} {result.id} in {result.seconds:.2f}s: {detail}"


def _describe_problem(problem: Diagnostic) -> str:
    place = ":".join(str(part) for part in (problem.path, problem.line) if part)
    text = f"{place}: {problem.message}" if place else problem.message
    return f"{text} ({problem.hint})" if problem.hint else text
