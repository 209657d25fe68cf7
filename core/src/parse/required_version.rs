//! `require-dbt-version`. weirline stands in for any release from 1.0 to 1.11.

use std::cmp::Ordering;

use super::reader::Reader;
use crate::yaml::Yaml;

const KEY: &str = "require-dbt-version";

type Release = [u32; 3];

/// How a release may compare with the limit, and the limit.
type Bound = (&'static [Ordering], Release);

pub(super) fn check(reader: &mut Reader<'_>, project: &Yaml) {
    let Some((yaml, written)) = project.get(KEY).zip(reader.texts(project, KEY)) else {
        return;
    };
    let written = written.join(",");
    let Some(bounds) = written.split(',').map(bound).collect::<Option<Vec<_>>>() else {
        let message = format!("'{written}' is not a range of versions");
        return reader.error(yaml.line, message, "for example: [\">=1.6.0\", \"<2.0.0\"]");
    };
    // If any release fits, the oldest that does is 1.0.0, a limit, or the one after a limit.
    let near = |&(_, [major, minor, patch]): &Bound| {
        [patch, patch.saturating_add(1)].map(|it| [major, minor, it])
    };
    let mut candidates = bounds.iter().flat_map(near).chain([[1, 0, 0]]);
    let fits = |release: Release| {
        matches!(release, [1, 0..=11, _])
            && bounds
                .iter()
                .all(|(allowed, limit)| allowed.contains(&release.cmp(limit)))
    };
    if !candidates.any(fits) {
        let message =
            format!("this project requires dbt {written}, and weirline follows dbt 1.0 to 1.11");
        reader.error(
            yaml.line,
            message,
            "widen the range, or use a release of the package that dbt 1.11 runs",
        );
    }
}

fn bound(text: &str) -> Option<Bound> {
    use Ordering::{Equal, Greater, Less};
    let (operator, version) = text.split_at(text.find(|it: char| it.is_ascii_digit())?);
    let allowed: &[Ordering] = match operator.trim() {
        "" | "=" | "==" => &[Equal],
        ">=" => &[Greater, Equal],
        "<=" => &[Less, Equal],
        ">" => &[Greater],
        "<" => &[Less],
        _ => return None,
    };
    // A prerelease counts as its release.
    let numbers = version
        .split(|it: char| it != '.' && !it.is_ascii_digit())
        .next()?;
    let mut release = [0; 3];
    for (part, number) in release.iter_mut().zip(numbers.split('.')) {
        *part = number.parse().ok()?;
    }
    Some((allowed, release))
}
