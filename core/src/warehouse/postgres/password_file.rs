//! libpq's file of passwords, `~/.pgpass`.

use std::fs;
use std::path::Path;

use crate::warehouse::Site;

/// The password of the first line that matches a host, a port, a database and a user.
pub(super) fn find(site: &Site, login: [&str; 4]) -> Option<String> {
    let path = match site.host.var("PGPASSFILE") {
        Some(path) => site.root.join(path),
        None => site.host.home()?.join(".pgpass"),
    };
    let text = fs::read_to_string(&path)
        .ok()
        .filter(|_| is_private(&path))?;
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    let matches = |fields: &Vec<String>| {
        let mut pairs = fields.iter().zip(login);
        fields.len() > login.len() && pairs.all(|(field, wanted)| field == "*" || field == wanted)
    };
    lines
        .map(fields)
        .find(matches)?
        .into_iter()
        .nth(login.len())
}

/// libpq ignores a file that others can use.
#[cfg(unix)]
fn is_private(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).is_ok_and(|file| file.mode() & 0o077 == 0)
}

#[cfg(not(unix))]
fn is_private(_: &Path) -> bool {
    true
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field) = (Vec::new(), String::new());
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(characters.next().unwrap_or(character)),
            _ => field.push(character),
        }
    }
    fields.push(field);
    fields
}
