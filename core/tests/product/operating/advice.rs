//! `advise`.

use weirline::{AdviceKind, AdviseOptions};

use super::now;
use crate::conformance::upkeep::{PAYMENTS, Story};
use crate::conformance::warehouse::Warehouse;

#[test]
fn it_ranks_costly_tables_unread_models_and_short_windows_by_owner() {
    let story = Story::new(Warehouse::DuckDb);
    let owned = |owner: &str| format!("materialized='table', meta={{'owner': '{owner}'}}");
    story.lone_model(
        "totals",
        &owned("Finance"),
        &format!("select account, sum(amount) as total from {PAYMENTS} group by account"),
    );
    story.lone_model(
        "ranks",
        &owned("Growth"),
        "select account, rank() over (order by total) as place from {{ ref('totals') }}",
    );
    let window = "materialized='incremental', event_time='day', lookback_window='2 days', access='public', meta={'owner': 'Finance'}";
    story.lone_model("days", window, &format!("select cast(paid_at as date) as day from {PAYMENTS} where {{{{ incremental_window('paid_at') }}}}"));
    story.pay(&[
        (1, 1, 5, "1", "9"),
        (2, 1, 5, "10", "11"),
        (3, 1, 5, "6", "11 06:00"),
    ]);
    story.build("12");
    story.execute("update main_weirline.node_results set seconds = case name when 'ranks' then 70 when 'totals' then 20 else 10 end");

    let advice = story
        .project
        .advise(AdviseOptions {
            now: now("13"),
            ..Default::default()
        })
        .unwrap();
    assert_eq!(
        Vec::from_iter(
            advice
                .iter()
                .map(|it| (&*it.name, it.kind, it.provable, it.share))
        ),
        [
            ("ranks", AdviceKind::Unread, None, 0.7),
            ("ranks", AdviceKind::MakeIncremental, Some(false), 0.7),
            ("totals", AdviceKind::MakeIncremental, Some(true), 0.2),
            ("days", AdviceKind::WidenWindow, None, 0.1),
        ]
    );
    assert!(
        advice[3].message.starts_with("1 rows of events.payments")
            && advice[3].message.contains("to 6 days"),
        "{}",
        advice[3].message
    );
}
