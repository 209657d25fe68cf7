"""Logs, warnings and node results reach the `weirline` logger."""

import logging

import weirline


def logged(caplog, level):
    return "\n".join(
        text for name, at, text in caplog.record_tuples if (name, at) == ("weirline", level)
    )


def test_each_event_has_its_level(folder, caplog):
    (folder / "models/loud.sql").write_text(
        "{{ log('100% said', info=true) }}{{ exceptions.warn('take care') }} select no_such_column"
    )
    caplog.set_level(logging.INFO, "weirline")
    with weirline.Project(folder) as project:
        project.build()

    assert "100% said" in logged(caplog, logging.INFO)
    assert "success model.shop.orders" in logged(caplog, logging.INFO)
    assert "take care" in logged(caplog, logging.WARNING)
    assert "no_such_column" in logged(caplog, logging.ERROR)
    [failure] = [record for record in caplog.records if record.levelno == logging.ERROR]
    assert failure.event.result.id == "model.shop.loud"


def test_sql_is_reported_only_when_the_logger_wants_it(project, caplog):
    events = []
    project.build(on_event=events.append)
    assert [event for event in events if event.kind == "log" and event.level == "debug"] == []

    caplog.set_level(logging.DEBUG, "weirline")
    project.build()
    assert "sum(amount)" in logged(caplog, logging.DEBUG)


def test_the_listener_of_open_hears_reloads(folder):
    events = []
    with weirline.Project(folder, on_event=events.append) as project:
        (folder / "models/new.sql").write_text("{{ exceptions.warn('take care') }} select 1")
        project.reload()
    [warning] = [event for event in events if isinstance(event, weirline.WarningEvent)]
    assert "take care" in warning.diagnostic.message
