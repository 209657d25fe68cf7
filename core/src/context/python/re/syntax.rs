//! Rewrites a Python regular expression in the syntax of fancy-regex.

use super::{ASCII, FLAGS, VERBOSE};

const ASCII_BOUNDARY: &str = "(?:(?<=[[:word:]])(?![[:word:]])|(?<![[:word:]])(?=[[:word:]]))";

type Step<T = ()> = Result<T, String>;

pub(super) struct Translation {
    pub(super) pattern: String,
    /// Those given, and those at the start of the pattern.
    pub(super) flags: u32,
    /// The groups' names and numbers. `pattern` knows only numbers, because fancy-regex
    /// refuses a numbered reference once any group has a name.
    pub(super) names: Vec<(String, usize)>,
}

pub(super) fn translate(pattern: &str, flags: u32) -> Step<Translation> {
    let mut translator = Translator {
        rest: pattern,
        groups: 0,
        done: Translation {
            pattern: String::new(),
            flags,
            names: Vec::new(),
        },
    };
    while let Some(character) = translator.next() {
        translator.outside_class(character)?;
    }
    Ok(translator.done)
}

struct Translator<'a> {
    rest: &'a str,
    groups: usize,
    done: Translation,
}

/// The character that an escape such as `\n` stands for.
pub(super) fn control_character(letter: char) -> Option<char> {
    let position = "abfnrtv".find(letter)?;
    "\x07\x08\x0c\n\r\t\x0b".chars().nth(position)
}

/// What the digits after a backslash mean.
pub(super) enum Digits {
    Character(char),
    Group(usize),
}

/// Takes the digits at the start of `rest`: an octal character, or else a group's number.
pub(super) fn take_digits(rest: &mut &str, only_octal: bool) -> Option<Digits> {
    let run = |radix, most| {
        rest.chars()
            .take(most)
            .take_while(|c| c.is_digit(radix))
            .count()
    };
    let is_octal = only_octal || rest.starts_with('0') || run(8, 3) == 3;
    let (digits, after) = rest.split_at(if is_octal { run(8, 3) } else { run(10, 2) });
    *rest = after;
    Some(match is_octal {
        true => Digits::Character(u8::from_str_radix(digits, 8).ok()?.into()),
        false => Digits::Group(digits.parse().ok()?),
    })
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn take(&mut self, prefix: &str) -> bool {
        let after = self.rest.strip_prefix(prefix);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn take_until(&mut self, end: char) -> Step<&'a str> {
        let (taken, rest) = self.rest.split_once(end).ok_or(format!("missing {end}"))?;
        self.rest = rest;
        Ok(taken)
    }

    fn write(&mut self, text: &str) {
        self.done.pattern += text;
    }

    fn write_literal(&mut self, character: char) {
        match character.is_alphanumeric() {
            true => self.done.pattern.push(character),
            false => self.write(&format!("\\x{{{:x}}}", u32::from(character))),
        }
    }

    fn has(&self, flag: u32) -> bool {
        self.done.flags & flag != 0
    }

    fn outside_class(&mut self, character: char) -> Step {
        match character {
            '\\' => return self.escape(false),
            '[' => return self.class(),
            '(' => return self.group(),
            '{' => return self.repetition(),
            // Python's `$` also matches before a newline that ends the text.
            '$' => self.write(r"(?:$|(?=\n\z))"),
            '#' if self.has(VERBOSE) => self.rest = self.after_line(),
            ' ' | '\t'..='\r' if self.has(VERBOSE) => {}
            ']' | '}' => self.write_literal(character),
            _ => self.done.pattern.push(character),
        }
        Ok(())
    }

    fn after_line(&self) -> &'a str {
        self.rest.split_once('\n').map_or("", |(_, rest)| rest)
    }

    /// A brace that starts no count is itself.
    fn repetition(&mut self) -> Step {
        let after = self
            .rest
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
        let count = &self.rest[..self.rest.len() - after.len()];
        if count.is_empty() || count.matches(',').count() > 1 || !after.starts_with('}') {
            self.write_literal('{');
            return Ok(());
        }
        let bounds = count.split(',').flat_map(str::parse::<u64>);
        if !bounds.is_sorted() {
            return Err("min repeat greater than max repeat".to_owned());
        }
        let least = if count.starts_with(',') { "0" } else { "" };
        self.write(&format!("{{{least}{count}}}"));
        self.rest = &after[1..];
        Ok(())
    }

    fn group(&mut self) -> Step {
        if self.take("?#") {
            self.take_until(')')?;
        } else if self.take("?P=") {
            let number = self.group_number()?;
            self.write(&format!("(?:\\{number})"));
        } else if self.take("?(") {
            let number = self.group_number()?;
            self.write(&format!("(?({number})"));
        } else if self.take("?P<") {
            let name = self.take_until('>')?.to_owned();
            if self.done.names.iter().any(|(known, _)| *known == name) {
                return Err(format!("two groups are named '{name}'"));
            }
            self.open_capture();
            self.done.names.push((name, self.groups));
        } else if !self.take("?") {
            self.open_capture();
        } else if !self.take_global_flags() {
            return self.open_extension();
        }
        Ok(())
    }

    fn open_capture(&mut self) {
        self.groups += 1;
        self.write("(");
    }

    fn open_extension(&mut self) -> Step {
        let after_flags = self.rest.trim_start_matches(['i', 'm', 's', 'x', '-']);
        let is_known = ["=", "!", "<=", "<!", ">"]
            .iter()
            .any(|it| self.rest.starts_with(it));
        if !is_known && !after_flags.starts_with(':') {
            return Err("unknown extension after (?".to_owned());
        }
        self.write("(?");
        Ok(())
    }

    fn take_global_flags(&mut self) -> bool {
        let after = self.rest.trim_start_matches(['i', 'm', 's', 'x', 'a', 'u']);
        let letters = self.rest[..self.rest.len() - after.len()].to_uppercase();
        if letters.is_empty() || !after.starts_with(')') || !self.done.pattern.is_empty() {
            return false;
        }
        for (.., bit) in FLAGS.iter().filter(|(letter, ..)| letters.contains(letter)) {
            self.done.flags |= bit;
        }
        self.rest = &after[1..];
        true
    }

    fn group_number(&mut self) -> Step<usize> {
        let name = self.take_until(')')?;
        let named = self.done.names.iter().find(|(known, _)| known == name);
        let number = named.map(|(_, number)| *number).or(name.parse().ok());
        number.ok_or(format!("unknown group name '{name}'"))
    }

    /// Python has no nested classes and no set operators, so every sign is written as an escape.
    fn class(&mut self) -> Step {
        let opening = if self.take("^") { "[^" } else { "[" };
        self.write(opening);
        loop {
            self.class_member()?;
            if !self.rest.starts_with("-]") && self.take("-") {
                self.write("-");
                self.class_member()?;
            }
            if self.take("]") {
                self.write("]");
                return Ok(());
            }
        }
    }

    fn class_member(&mut self) -> Step {
        match self.next().ok_or("unterminated character set")? {
            '\\' => self.escape(true)?,
            character => self.write_literal(character),
        }
        Ok(())
    }

    fn escape(&mut self, in_class: bool) -> Step {
        if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            match take_digits(&mut self.rest, in_class).ok_or("bad escape")? {
                Digits::Character(character) => self.write_literal(character),
                Digits::Group(number) => self.write(&format!("(?:\\{number})")),
            }
            return Ok(());
        }
        let letter = self.next().ok_or("bad escape (end of pattern)")?;
        match letter {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' if self.has(ASCII) => self.ascii_class(letter),
            'b' if !in_class && self.has(ASCII) => self.write(ASCII_BOUNDARY),
            'B' if !in_class && self.has(ASCII) => self.write(&format!("(?!{ASCII_BOUNDARY})")),
            'd' | 'D' | 's' | 'S' | 'w' | 'W' | 'x' | 'u' | 'U' => {
                self.write(&format!("\\{letter}"))
            }
            'A' | 'b' | 'B' if !in_class => self.write(&format!("\\{letter}")),
            'Z' if !in_class => self.write("\\z"),
            _ if !letter.is_ascii_alphabetic() => self.write_literal(letter),
            _ => self
                .write_literal(control_character(letter).ok_or(format!("bad escape \\{letter}"))?),
        }
        Ok(())
    }

    fn ascii_class(&mut self, letter: char) {
        let name = match letter.to_ascii_lowercase() {
            'd' => "digit",
            's' => "space",
            _ => "word",
        };
        let not = if letter.is_uppercase() { "^" } else { "" };
        self.write(&format!("[{not}[:{name}:]]"));
    }
}
