//! Puts common table expressions before a query, with the spacing that dbt gives them.

pub(super) fn with_expressions(sql: String, expressions: &[String]) -> String {
    if expressions.is_empty() {
        return sql;
    }
    let expressions = expressions.join(", ");
    let Some(after_with) = after_keyword(&sql, "with") else {
        let query = sql.trim_start();
        return format!(
            "{}with{expressions} {query}",
            &sql[..sql.len() - query.len()]
        );
    };
    let rest = after_keyword(after_with, "recursive")
        .unwrap_or(after_with)
        .trim_start();
    format!("{}{expressions}, {rest}", &sql[..sql.len() - rest.len()])
}

/// What follows `keyword`, if that is the first word outside comments.
fn after_keyword<'a>(sql: &'a str, keyword: &str) -> Option<&'a str> {
    let (word, rest) = without_leading_comments(sql).split_at_checked(keyword.len())?;
    let ends_there = !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_');
    (word.eq_ignore_ascii_case(keyword) && ends_there).then_some(rest)
}

fn without_leading_comments(mut sql: &str) -> &str {
    loop {
        sql = sql.trim_start();
        let end = match sql.get(..2) {
            Some("--" | "//" | "# ") => "\n",
            Some("/*") => "*/",
            _ => return sql,
        };
        sql = sql[2..].split_once(end).map_or("", |(_, rest)| rest);
    }
}
