//! Compares two queries, apart from their spacing and comments.

use regex::regex;

/// How many lines of each side a difference shows, and how many characters of each line.
const LINES: usize = 3;
const WIDTH: usize = 120;

/// Each word, quoted text and mark, with its offset.
fn tokens(sql: &str) -> Vec<(usize, &str)> {
    let token_pattern =
        regex!(r#"(?s)--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\w+|\S"#);
    let all = token_pattern
        .find_iter(sql)
        .map(|it| (it.start(), it.as_str()));
    all.filter(|(_, token)| !token.starts_with("--") && !token.starts_with("/*"))
        .collect()
}

/// The lines at which the two part, those of `theirs` after `-` and those of `ours` after `+`.
pub(super) fn difference(theirs: &str, ours: &str) -> Option<String> {
    let (left, right) = (tokens(theirs), tokens(ours));
    let is_same = |(a, b): &(&(usize, &str), &(usize, &str))| a.1 == b.1;
    let before = left.iter().zip(&right).take_while(is_same).count();
    let (left, right) = (&left[before..], &right[before..]);
    if left.is_empty() && right.is_empty() {
        return None;
    }
    let after = left
        .iter()
        .rev()
        .zip(right.iter().rev())
        .take_while(is_same)
        .count();
    let mut lines = excerpt('-', theirs, &left[..left.len() - after]);
    lines.extend(excerpt('+', ours, &right[..right.len() - after]));
    Some(lines.join("\n"))
}

fn excerpt(sign: char, sql: &str, differing: &[(usize, &str)]) -> Vec<String> {
    let (Some(&(first, _)), Some(&(last, token))) = (differing.first(), differing.last()) else {
        return Vec::new();
    };
    let (start, end) = (
        sql[..first].rfind('\n').map_or(0, |it| it + 1),
        last + token.len(),
    );
    // In a long line, the difference matters more than the line's beginning.
    let start = if first - start > WIDTH / 2 {
        first
    } else {
        start
    };
    let end = sql[end..].find('\n').map_or(sql.len(), |it| end + it);
    let lines = sql[start..end]
        .lines()
        .map(str::trim)
        .filter(|it| !it.is_empty());
    let shown = |line: &str| format!("{sign} {}", String::from_iter(line.chars().take(WIDTH)));
    lines.take(LINES).map(shown).collect()
}
