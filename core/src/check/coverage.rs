//! How much of a folder meets a standard.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::finding::Fault;
use super::standards::Value;
use super::subject::Subject;

/// How many models a hint names.
const NAMED: usize = 3;

/// A fault for each folder that is under its `minimum`. `marks` says of each of a model's
/// `things` whether it is `done`.
pub(super) fn shortfalls(
    models: &[Subject<'_>],
    things: &str,
    done: &str,
    marks: impl Fn(&Subject<'_>) -> Vec<bool>,
) -> Vec<Fault> {
    let mut folders: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for model in models {
        let folder = folders.entry(&model.setting.folder).or_default();
        folder.push((model, marks(model)));
    }
    let shortfall = |(folder, models): (&str, Vec<(&Subject<'_>, Vec<bool>)>)| {
        let setting = models[0].0.setting;
        let Some(&Value::Percent(minimum)) = setting.options.get("minimum") else {
            return None;
        };
        let gaps = |marks: &[bool]| marks.iter().filter(|it| !**it).count();
        let all: usize = models.iter().map(|it| it.1.len()).sum();
        let met = all - models.iter().map(|it| gaps(&it.1)).sum::<usize>();
        let percent = Some(met as f64 * 100.0 / all as f64).filter(|it| *it < minimum)?;
        let place = folder.strip_suffix('/').unwrap_or("the project");
        let message = format!(
            "{met} of {all} {things} in {place} are {done} ({}%), and the minimum is {minimum}%",
            percent.floor()
        );
        let worst = models.iter().filter(|it| gaps(&it.1) > 0);
        let worst = worst.k_largest_by_key(NAMED, |it| (gaps(&it.1), &it.0.node.name));
        let hint = format!("start with {}", worst.map(|it| &it.0.node.name).join(", "));
        Some(Fault {
            folder: Some(folder.to_owned()),
            shortfall: minimum - percent,
            ..Fault::new("weirline.yml", setting.line, message, hint).about(folder)
        })
    };
    folders.into_iter().filter_map(shortfall).collect()
}
