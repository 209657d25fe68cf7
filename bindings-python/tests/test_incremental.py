"""A late event goes through the example, and each verb for incremental models tells of it."""

from datetime import UTC, datetime

import weirline

LATE = (
    "3999,2026-01-06 12:00:00,2026-01-20 08:00:00,"
    '"{""payment_id"":""pay_999"",""account_id"":""acc_01"",""direction"":""in"",'
    '""scheme"":""batch"",""amount_pence"":5}"\n'
)


def test_plan_verify_and_backfill_follow_a_late_event(bank):
    with weirline.Project(bank) as project:
        assert project.build().success
        with (bank / "seeds/events/payment_settled.csv").open("a") as events:
            events.write(LATE)
        project.reload()
        assert project.build(select="+base_payments").success

        [planned] = project.plan(select="daily_payments", resource_types=["model"])
        assert planned.decision.action == "replace_window"
        assert project.run(select="daily_payments").results[0].decision == planned.decision
        assert not project.verify(select="daily_payments").success

        start, end = (datetime(2026, 1, day, tzinfo=UTC) for day in (6, 7))
        assert project.backfill(select="daily_payments", start=start, end=end).success
        assert project.verify(select="daily_payments").success
